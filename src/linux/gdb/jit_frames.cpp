#include "linux/gdb/jit_frames.h"

#include "arch/native_abi.h"
#include "base/diagnostics.h"
#include "sources/process/code_header.h"

namespace r2rscope {
namespace {

constexpr uint64_t scan_step = 0x1000;
/// How far back a method's start is looked for, and how many pointers are followed on the way.
constexpr uint64_t largest_method = uint64_t{1} << 20;
constexpr unsigned most_candidates = 2000;
constexpr uint32_t most_functions = 10000;
constexpr uint32_t unwind_record_room = 0x400;

/// A method's runtime functions. Their addresses are relative to a base that only the first one tells.
struct JitMethod {
  uint64_t start = 0;
  std::vector<uint8_t> entries;
  uint32_t first_rva = 0;
  /// From its start to the last of its unwind records, which follow the code.
  uint32_t extent = 0;
};

std::optional<JitMethod> read_jit_method(uint64_t start, uint64_t header, const ArchitectureTraits& traits,
                                         const MemoryReader& memory) {
  std::optional<CodeHeader> found = CodeHeader::read(memory, header, traits, most_functions);
  if (!found) {
    return std::nullopt;
  }
  const size_t entry_size = traits.function_entry_size;
  JitMethod method{start, std::move(found->functions)};
  const Bytes entries(method.entries);
  method.first_rva = entries.read<uint32_t>(0) & ~uint32_t{traits.code_address_bits};
  for (size_t at = 0; at < entries.size(); at += entry_size) {
    const uint32_t code = entries.read<uint32_t>(at) - method.first_rva;
    const uint32_t unwind = entries.read<uint32_t>(at + entry_size - sizeof(uint32_t)) - method.first_rva;
    if (code >= unwind || unwind > largest_method) {
      return std::nullopt;
    }
    method.extent = std::max(method.extent, unwind);
  }
  // The base is the start of a code heap, which in a heap of dynamic methods has a record of two words before it.
  const uint64_t base_offset = (start - method.first_rva) % scan_step;
  return base_offset == 0 || base_offset == uint64_t{2} * traits.pointer_size ? std::optional(std::move(method))
                                                                              : std::nullopt;
}

std::optional<JitMethod> method_before(uint64_t address, const ArchitectureTraits& traits, const MemoryReader& memory) {
  const uint64_t word = traits.pointer_size;
  unsigned candidates = 0;
  for (uint64_t end = address - (address % word); end > 0 && address - end < largest_method;) {
    const uint64_t start = (end - 1) - ((end - 1) % scan_step);
    const std::vector<uint8_t> page = memory(start, end - start);
    if (page.size() != end - start) {
      break;
    }
    for (; end > start; end -= word) {
      const Bytes stored = Bytes(page).from(end - word - start);
      const uint64_t pointer = word == 8 ? stored.read<uint64_t>(0) : stored.read<uint32_t>(0);
      if (pointer < scan_step || pointer % word != 0 || (pointer >> 48) != 0) {
        continue;
      }
      if (std::optional<JitMethod> method = read_jit_method(end, pointer, traits, memory);
          method || ++candidates == most_candidates) {
        return method;
      }
    }
  }
  return std::nullopt;
}

dwarf::FrameRow rules_at(uint32_t offset, const FrameSource& function) {
  const Architecture& architecture = *function.target.architecture;
  FrameBuilder frame(architecture.frames().native_abi(), architecture.traits().stack_pointer);
  frame.start(offset + 1); // So the last rules that it keeps are those at the offset.
  architecture.frames().native_abi().describe_frame(function, frame);
  return dwarf::last_row(frame.common_rules(), frame.rules());
}

std::optional<JitFrame> frame_in(const JitMethod& method, uint64_t address, const Target& target,
                                 const MemoryReader& memory) {
  const Architecture& architecture = *target.architecture;
  const std::vector<uint8_t> bytes = memory(method.start, method.extent + unwind_record_room);
  const Rva first{method.first_rva};
  const AddressMap addresses(0, {{"code", {first, static_cast<uint32_t>(bytes.size())}, Bytes(bytes)}});
  const Rva rva = first + static_cast<uint32_t>(address - method.start);
  const size_t entry_size = architecture.traits().function_entry_size;
  const auto function = [&](size_t index) {
    return architecture.unwinding().read_function(Bytes(method.entries).slice(index * entry_size, entry_size),
                                                  addresses, target);
  };
  for (size_t index = 0; index < method.entries.size() / entry_size; ++index) {
    if (const auto [code, unwind] = function(index); code.contains(rva)) {
      return JitFrame{method.start + (code.rva - first),
                      rules_at(rva - code.rva, {addresses,
                                                target,
                                                {code.rva, addresses.at(code, "code")},
                                                unwind,
                                                function(0).unwind,
                                                code.rva - first,
                                                index > 0})};
    }
  }
  return std::nullopt;
}

} // namespace

std::optional<JitFrame> jit_frame_in(const CollectedBody& body, uint64_t address, const Target& target) {
  const Bytes records(body.code.unwind.bytes());
  const AddressMap addresses(0, {{"unwind", {{}, static_cast<uint32_t>(records.size())}, records}});
  const auto offset = static_cast<uint32_t>(address - body.address);
  std::optional<JitFrame> frame;
  uint32_t start = 0;
  for (const auto& [size, unwind] : body.code.functions) {
    if (offset - start < size) {
      succeeds([&] {
        const CodeRange code{Rva{start}, Bytes(body.code.code).slice(start, size)};
        frame = {body.address + start,
                 rules_at(offset - start, {addresses, target, code, Rva{unwind}, {}, start, start > 0})};
      });
    }
    start += size;
  }
  return frame;
}

std::optional<JitFrame> search_jit_frame(uint64_t address, const Target& target, const MemoryReader& memory) {
  std::optional<JitFrame> frame;
  if (const std::optional<JitMethod> method = method_before(address, target.architecture->traits(), memory)) {
    succeeds([&] { frame = frame_in(*method, address, target, memory); });
  }
  return frame;
}

dwarf::FrameRow entry_rules(const Target& target) {
  const FrameBuilder frame(target.architecture->frames().native_abi(), target.architecture->traits().stack_pointer);
  return dwarf::last_row(frame.common_rules(), frame.rules());
}

} // namespace r2rscope

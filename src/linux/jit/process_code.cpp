#include "linux/jit/process_code.h"

#include "formats/r2r/codec/debug_info.h"
#include "linux/process/code_header.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// EE_ILEXCEPTION_CLAUSE. The runtime can replace the token with a pointer to the type.
struct ClauseInMemory {
  uint32_t flags = 0;
  uint32_t try_start = 0;
  uint32_t try_end = 0;
  uint32_t handler_start = 0;
  uint32_t handler_end = 0;
  uint64_t type_or_filter = 0;
};

/// Far above any real table of one method.
constexpr size_t largest_table = size_t{1} << 26;

/// For a structure that does not store its length. `measure` decodes it, and returns its size.
template <class Measure>
std::vector<uint8_t> read_measured(const ProcessMemory& memory, uint64_t address, const Measure& measure) {
  for (size_t size = 512;; size *= 8) {
    std::vector<uint8_t> bytes = memory.read_some(address, size);
    try {
      bytes.resize(std::min<size_t>(measure(Bytes(bytes)), bytes.size()));
      return bytes;
    } catch (const Error&) {
      if (bytes.size() < size || size >= largest_table) {
        throw;
      }
    }
  }
}

void require(bool holds, std::string_view otherwise) {
  if (!holds) {
    fail(Problem::damaged, otherwise);
  }
}

void read_functions(const ProcessMemory& memory, Bytes entries, const CompiledBody& body, const Target& target,
                    ProcessCode& code) {
  const Architecture& architecture = *target.architecture;
  const size_t entry_size = architecture.traits().function_entry_size;
  const size_t count = entries.size() / entry_size;
  uint64_t base = 0;
  uint64_t end = body.address;
  uint64_t first_record = UINT64_MAX;
  for (size_t index = 0; index < count; ++index) {
    const FunctionEntry entry =
        architecture.unwinding().read_function(entries.slice(index * entry_size, entry_size), {}, target);
    base = index == 0 ? body.address - raw(entry.code.rva) : base;
    require(base + raw(entry.code.rva) == end, "its functions are not adjacent");
    end += entry.code.size;
    first_record = std::min(first_record, base + raw(entry.unwind));
    code.functions.push_back({entry.code.size, static_cast<uint32_t>(code.unwind.size())});
    code.unwind.append(read_measured(memory, base + raw(entry.unwind), [&](Bytes record) {
      return architecture.unwinding().decode_unwind(record, target).size;
    }));
  }
  require(end == body.address + body.size, "its functions do not cover its code");
  // The JIT asks for one block, and puts its constants between the code and the unwind records.
  require(first_record - end < largest_table, "its unwind records do not follow its code");
  code.data = memory.read(end, first_record - end);
}

void read_clauses(const ProcessMemory& memory, uint64_t table, uint32_t code_size, ProcessCode& code) {
  constexpr uint32_t holds_type_pointer = 0x1000'0000;
  const auto count = memory.read<uint64_t>(table - sizeof(uint64_t));
  require(count <= code_size, "it has a wrong number of exception clauses");
  const std::vector<uint8_t> clauses = memory.read(table + sizeof(uint64_t), count * sizeof(ClauseInMemory));
  for (size_t index = 0; index < count; ++index) {
    const auto stored = Bytes(clauses).element<ClauseInMemory>(index);
    require(stored.try_start <= stored.try_end && stored.handler_start < stored.handler_end &&
                std::max(stored.try_end, stored.handler_end) <= code_size,
            "an exception clause lies outside it");
    code.clauses.push_back(
        {stored.flags & ~holds_type_pointer, stored.try_start, stored.try_end, stored.handler_start, stored.handler_end,
         (stored.flags & holds_type_pointer) != 0 ? 0 : static_cast<uint32_t>(stored.type_or_filter)});
  }
}

/// Before the header had room for them, patchpoints and inline trees went in front, after a byte of flags.
uint64_t skip_debug_prefix(const ProcessMemory& memory, uint64_t address, const DebugFormat& format) {
  constexpr uint8_t has_patchpoints = 1;
  constexpr uint8_t has_inline_tree = 2;
  // The count of locals and five more fields, after which each local has one.
  constexpr uint64_t fixed_fields = 6;
  const auto flags = memory.read<uint8_t>(address++);
  if ((flags & has_patchpoints) != 0) {
    address += format.patchpoint_count_offset;
    address += sizeof(uint32_t) * (fixed_fields + memory.read<uint32_t>(address));
  }
  if ((flags & has_inline_tree) != 0) {
    address += sizeof(uint32_t) + memory.read<uint32_t>(address);
  }
  return address;
}

std::vector<uint8_t> read_debug_info(const ProcessMemory& memory, uint64_t address, uint32_t code_size,
                                     const Target& target) {
  const DebugFormat& format = target.features.debug;
  DebugInfo info;
  std::vector<uint8_t> blob =
      read_measured(memory, format.fat_header ? address : skip_debug_prefix(memory, address, format), [&](Bytes bytes) {
        decode_debug_info(bytes, format, target.architecture->traits().debug_stack_offset_unit, info);
        return info.size;
      });
  require(std::ranges::all_of(info.bounds, [&](const Bound& bound) { return bound.native <= code_size; }),
          "a bound lies outside it");
  return blob;
}

} // namespace

ProcessCode ProcessCode::read(const ProcessMemory& memory, const CompiledBody& body, const Target& target) {
  const std::optional<CodeHeader> found = CodeHeader::read(
      [&](uint64_t address, size_t size) { return memory.read_some(address, size); },
      memory.read<uint64_t>(body.address - sizeof(uint64_t)), target.architecture->traits(), body.size);
  if (!found || found->method != body.method) {
    fail(Problem::damaged, "its header is not that of the method");
  }
  const CodeHeader& header = *found;
  ProcessCode code;
  GcInfo gc;
  code.gc = read_measured(memory, header.gc_info, [&](Bytes blob) {
    target.architecture->gc().decode_gc(blob, target, gc);
    return gc.size;
  });
  require(gc.code_length == body.size, "its GC info is for code of another length");
  code.code = memory.read(body.address, body.size);
  read_functions(memory, Bytes(header.functions), body, target, code);
  if (header.clauses != 0) {
    read_clauses(memory, header.clauses, body.size, code);
  }
  code.lost_debug = header.debug_info != 0 &&
                    !succeeds([&] { code.debug = read_debug_info(memory, header.debug_info, body.size, target); });
  return code;
}

} // namespace r2rscope

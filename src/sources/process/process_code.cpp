#include "sources/process/process_code.h"

#include "base/diagnostics.h"
#include "formats/r2r/codec/debug_info.h"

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
std::vector<uint8_t> read_measured(const AddressSpace& memory, uint64_t address, const Measure& measure) {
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

void read_functions(const AddressSpace& memory, Bytes entries, uint64_t address, const Target& target,
                    ProcessCode& code) {
  const Architecture& architecture = *target.architecture;
  const size_t entry_size = architecture.traits().function_entry_size;
  const size_t count = entries.size() / entry_size;
  uint64_t base = 0;
  uint64_t end = address;
  uint64_t first_record = UINT64_MAX;
  for (size_t index = 0; index < count; ++index) {
    const FunctionEntry entry =
        architecture.unwinding().read_function(entries.slice(index * entry_size, entry_size), {}, target);
    base = index == 0 ? address - raw(entry.code.rva) : base;
    require_sound(base + raw(entry.code.rva) == end, "its functions are not adjacent");
    end += entry.code.size;
    first_record = std::min(first_record, base + raw(entry.unwind));
    code.functions.push_back({entry.code.size, static_cast<uint32_t>(code.unwind.size())});
    code.unwind.append(read_measured(memory, base + raw(entry.unwind), [&](Bytes record) {
      return architecture.unwinding().decode_unwind(record, target).size;
    }));
  }
  require_sound(end == address + code.code.size(), "its functions do not cover its code");
  // The JIT asks for one block, and puts its constants between the code and the unwind records.
  require_sound(first_record - end < largest_table, "its unwind records do not follow its code");
  code.data = memory.read(end, first_record - end);
}

void read_clauses(const AddressSpace& memory, uint64_t table, uint32_t code_size, ProcessCode& code) {
  constexpr uint32_t holds_type_pointer = 0x1000'0000;
  const auto count = memory.read<uint64_t>(table - sizeof(uint64_t));
  require_sound(count <= std::min<size_t>(code_size, largest_table / sizeof(ClauseInMemory)),
                "it has a wrong number of exception clauses");
  const std::vector<uint8_t> clauses = memory.read(table + sizeof(uint64_t), count * sizeof(ClauseInMemory));
  for (size_t index = 0; index < count; ++index) {
    const auto stored = Bytes(clauses).element<ClauseInMemory>(index);
    require_sound(stored.try_start <= stored.try_end && stored.handler_start < stored.handler_end &&
                      std::max(stored.try_end, stored.handler_end) <= code_size,
                  "an exception clause lies outside it");
    code.clauses.push_back(
        {stored.flags & ~holds_type_pointer, stored.try_start, stored.try_end, stored.handler_start, stored.handler_end,
         (stored.flags & holds_type_pointer) != 0 ? 0 : static_cast<uint32_t>(stored.type_or_filter)});
  }
}

/// Each number but a method's handle counts from the one before it (the runtime's debuginfostore.cpp).
void decode_inline_tree(Bytes stored, ProcessCode& code) {
  NibbleReader reader(stored);
  const auto step = [&](uint32_t& value) { return value += static_cast<uint32_t>(reader.signed_number()); };
  std::vector<ReportedInline> nodes(reader.count(64));
  std::vector<CapturedMapping> mappings(reader.count(16));
  ReportedInline node{.call = static_cast<uint32_t>(Bound::prolog)};
  for (ReportedInline& each : nodes) {
    each = {reader.handle(), step(node.call), step(node.child), step(node.sibling)};
  }
  CapturedMapping mapping{.il = static_cast<uint32_t>(Bound::prolog)};
  for (CapturedMapping& each : mappings) {
    each = {mapping.native += reader.number(), step(mapping.context), step(mapping.il), reader.number()};
  }
  code.inlines = std::move(nodes);
  code.mappings = std::move(mappings);
}

/// Before the header had room for them, patchpoints and inline trees went in front, after a byte of flags.
uint64_t read_debug_prefix(const AddressSpace& memory, uint64_t address, const DebugFormat& format, ProcessCode& code) {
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
    const auto size = memory.read<uint32_t>(address);
    require_sound(size < largest_table, "its inline tree is too large");
    succeeds([&] { decode_inline_tree(Bytes(memory.read(address + sizeof size, size)), code); });
    address += sizeof size + size;
  }
  return address;
}

void read_debug_info(const AddressSpace& memory, uint64_t address, const Target& target, ProcessCode& code) {
  const DebugFormat& format = target.features.debug;
  DebugInfo info;
  std::vector<uint8_t> blob = read_measured(
      memory, format.fat_header ? address : read_debug_prefix(memory, address, format, code), [&](Bytes bytes) {
        decode_debug_info(bytes, format, target.architecture->traits().debug_stack_offset_unit, info);
        return info.size;
      });
  require_sound(std::ranges::all_of(info.bounds, [&](const Bound& bound) { return bound.native <= code.code.size(); }),
                "a bound lies outside it");
  code.debug = std::move(blob);
  if (const Bytes tree = stored_inline_tree(Bytes(code.debug), format); !tree.empty()) {
    succeeds([&] { decode_inline_tree(tree, code); });
  }
}

} // namespace

ProcessCode ProcessCode::read(const AddressSpace& memory, uint64_t address, const CodeHeader& header,
                              const Target& target) {
  ProcessCode code;
  GcInfo gc;
  code.gc = read_measured(memory, header.gc_info, [&](Bytes blob) {
    target.architecture->gc().decode_gc(blob, target, gc);
    return gc.size;
  });
  require_sound(gc.code_length > 0 && gc.code_length < largest_table, "its GC info is for code of no likely length");
  code.code = memory.read(address, gc.code_length);
  read_functions(memory, Bytes(header.functions), address, target, code);
  if (header.clauses != 0) {
    read_clauses(memory, header.clauses, gc.code_length, code);
  }
  code.lost_debug =
      header.debug_info != 0 && !succeeds([&] { read_debug_info(memory, header.debug_info, target, code); });
  return code;
}

} // namespace r2rscope

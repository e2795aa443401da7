#include "formats/r2r/codec/pgo.h"

#include "formats/r2r/codec/native_format.h"

#include <array>

namespace r2rscope {
namespace {

/// The low four bits of a kind say what its values are.
enum class ValueKind : uint8_t { none, four_bytes, eight_bytes, type, method };

ValueKind value_kind(uint32_t kind) { return static_cast<ValueKind>(kind & 0xf); }

/// ECMA-335's signed integers in one or two bytes, and else a marker and four or eight plain ones.
int64_t read_pgo_number(ByteReader& reader) {
  const uint8_t first = reader.byte();
  if (first >= 0xc0) {
    return first == 0xc1 ? static_cast<int64_t>(reader.big_endian(8)) : sign_extend(reader.big_endian(4), 32);
  }
  const bool is_short = first < 0x80;
  const auto rotated = static_cast<int64_t>(is_short ? first : reader.big_endian(1, first & 0x3f));
  const int64_t sign_weight = is_short ? 0x40 : 0x2000;
  return (rotated >> 1) - ((rotated & 1) * sign_weight);
}

template <class Number> void add_step(Number& value, ByteReader& reader) {
  value = static_cast<Number>(static_cast<uint64_t>(value) + static_cast<uint64_t>(read_pgo_number(reader)));
}

} // namespace

bool PgoRecord::has_values() const { return value_kind(kind) != ValueKind::none; }

bool PgoRecord::has_wide_values() const { return value_kind(kind) == ValueKind::eight_bytes; }

bool PgoRecord::holds_types() const { return value_kind(kind) == ValueKind::type; }

bool PgoRecord::is_histogram() const { return kind == 0x0c3 || kind == 0x0c4 || kind == 0x242; }

bool PgoRecord::holds_handles() const {
  return value_kind(kind) == ValueKind::type || value_kind(kind) == ValueKind::method;
}

bool PgoRecord::counts_block() const { return kind == 0x041 || kind == 0x042; }

bool PgoRecord::counts_edge() const { return kind == 0x181 || kind == 0x182; }

NameTable pgo_kind_names() {
  static constexpr auto names = std::to_array<NamedValue>({
      {0x041, "BasicBlockIntCount"},
      {0x042, "BasicBlockLongCount"},
      {0x0b1, "HandleHistogramIntCount"},
      {0x082, "HandleHistogramLongCount"},
      {0x0c3, "HandleHistogramTypes"},
      {0x0c4, "HandleHistogramMethods"},
      {0x100, "Version"},
      {0x140, "NumRuns"},
      {0x181, "EdgeIntCount"},
      {0x182, "EdgeLongCount"},
      {0x1c3, "GetLikelyClass"},
      {0x1c4, "GetLikelyMethod"},
      {0x231, "ValueHistogramIntCount"},
      {0x202, "ValueHistogramLongCount"},
      {0x242, "ValueHistogram"},
  });
  return names;
}

std::optional<CellIndex> pgo_handle_cell(int64_t handle) {
  constexpr uint32_t unknown_section = 0xf;
  const CellIndex cell{static_cast<uint32_t>(handle & 0xf), static_cast<uint32_t>(handle >> 4)};
  return handle == 0 || cell.section == unknown_section ? std::nullopt : std::optional(cell);
}

std::vector<PgoRecord> decode_pgo_records(ByteReader entry) {
  const uint32_t version_and_place = read_native_unsigned(entry);
  if (version_and_place == 3) {
    follow_back_reference(entry);
  } else if (version_and_place != 1) {
    throw entry.bytes().error(Problem::unsupported, entry.position(),
                              concat("has the unknown format ", version_and_place));
  }
  return decode_pgo_stream(entry);
}

std::vector<PgoRecord> decode_pgo_stream(ByteReader entry) {
  // Every field is a step from the record before, and every value from the last one of its sort.
  std::vector<PgoRecord> records;
  PgoRecord current;
  int64_t last_number = 0;
  int64_t last_type = 0;
  int64_t last_method = 0;
  while (true) {
    const int64_t changed = read_pgo_number(entry);
    const auto step_if = [&](int64_t bit, auto& field) {
      if ((changed & bit) != 0) {
        add_step(field, entry);
      }
    };
    step_if(1, current.il);
    step_if(2, current.kind);
    step_if(4, current.count);
    step_if(8, current.other);
    if (current.kind == 0) {
      return records;
    }
    PgoRecord& record = records.emplace_back(current);
    int64_t& last_handle = record.holds_types() ? last_type : last_method;
    int64_t& last = record.holds_handles() ? last_handle : last_number;
    for (int32_t index = 0; record.has_values() && index < record.count; ++index) {
      add_step(last, entry);
      record.values.push_back(last);
    }
  }
}

std::vector<BlockCounters> decode_block_counters(const AddressMap& addresses, RvaRange section, unsigned pointer_size) {
  struct Header {
    uint32_t size;
    uint32_t detail_count;
    Token method;
    uint32_t il_size;
    uint32_t block_count;
  };
  // A list linked by absolute addresses. Its nodes lie in the section without overlap, which bounds it.
  std::vector<BlockCounters> methods;
  const Bytes bytes = addresses.at(section, "ProfileDataInfo");
  size_t used = 0;
  for (uint64_t position = 0; !bytes.empty();) {
    ByteReader reader(bytes, position);
    const uint64_t next = pointer_size == 8 ? reader.read<uint64_t>() : reader.read<uint32_t>();
    const auto header = reader.read<Header>();
    BlockCounters& counters = methods.emplace_back(BlockCounters{header.method, header.il_size, {}});
    for (uint32_t block = 0; block < header.block_count; ++block) {
      counters.blocks.push_back(reader.read<BlockCounters::Block>());
    }
    used += reader.position() - position;
    if (used > bytes.size()) {
      reader.fail("has a list that runs in a circle");
    }
    if (next == 0) {
      break;
    }
    position = next - addresses.preferred_base() - raw(section.rva);
  }
  return methods;
}

} // namespace r2rscope

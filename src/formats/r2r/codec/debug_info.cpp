#include "formats/r2r/codec/debug_info.h"

#include "formats/r2r/codec/debug_info_layout.h"
#include "formats/r2r/codec/native_format.h"

#include <array>
#include <utility>

namespace r2rscope {
namespace {

struct LocationFormat {
  std::string_view name;
  std::string_view operands;
};

constexpr auto location_formats = std::to_array<LocationFormat>({
    {"VLT_REG", "r"},
    {"VLT_REG_BYREF", "r"},
    {"VLT_REG_FP", "r"},
    {"VLT_STK", "bo"},
    {"VLT_STK_BYREF", "bo"},
    {"VLT_REG_REG", "rs"},
    {"VLT_REG_STK", "rbo"},
    {"VLT_STK_REG", "obr"},
    {"VLT_STK2", "bo"},
    {"VLT_FPSTK", "n"},
    {"VLT_FIXED_VA", "n"},
});

using namespace debug_layout;

constexpr int32_t call_result_number = -5;

constexpr auto sources_by_flags = [] {
  std::array<uint32_t, size_t{1} << packed_sources.size()> sources{};
  for (size_t flags = 0; flags < sources.size(); ++flags) {
    for (size_t bit = 0; bit < packed_sources.size(); ++bit) {
      sources[flags] |= ((flags >> bit) & 1) != 0 ? packed_sources[bit] : 0;
    }
  }
  return sources;
}();

void decode_nibble_bounds(Bytes bytes, std::vector<Bound>& bounds) {
  NibbleReader reader(bytes);
  bounds.resize(reader.count(12));
  uint32_t native = 0;
  for (Bound& bound : bounds) {
    bound.native = native += reader.number();
    bound.il = static_cast<int32_t>(reader.number() - il_bias);
    bound.source = reader.number();
  }
}

/// Returns how many bytes follow the last bound.
[[gnu::noinline, gnu::flatten]] uint32_t decode_packed_bounds(Bytes bytes, unsigned flag_bits,
                                                              std::vector<Bound>& bounds) {
  NibbleReader header(bytes);
  const uint32_t count = header.count(flag_bits + 2);
  const uint32_t native_bits = header.number() + 1;
  const uint32_t il_bits = header.number() + 1;
  if (native_bits - 1 >= 32 || il_bits - 1 >= 32) {
    header.fail("has offsets wider than 32 bits");
  }
  // The count is what ends the list: the padding after it can be wide enough to pass for an entry.
  BitReader reader(bytes.from(header.bytes_used()));
  bounds.resize(count);
  uint32_t native = 0;
  const unsigned width = flag_bits + native_bits + il_bits;
  for (Bound& bound : bounds) {
    // Nearly every entry fits one read.
    uint32_t entry = width <= 32 ? reader.bits(width) : 0;
    const auto field = [&](unsigned bits) {
      return width <= 32 ? std::exchange(entry, entry >> bits) & ((1U << bits) - 1) : reader.bits(bits);
    };
    const uint32_t flags = field(flag_bits);
    bound.source = sources_by_flags[flags % sources_by_flags.size()];
    bound.native = native += field(native_bits);
    bound.il = static_cast<int32_t>(field(il_bits) - il_bias);
  }
  return count > 0 ? static_cast<uint32_t>(reader.remaining() / 8) : 0;
}

void decode_location(NibbleReader& reader, int32_t stack_offset_unit, Location& location, bool& divides_unsigned) {
  const uint32_t kind = reader.number();
  if (kind >= location_formats.size()) {
    reader.fail("has the unknown location kind ", kind);
  }
  location.kind = static_cast<LocationKind>(kind);
  if (location.kind <= LocationKind::reg_float) [[likely]] {
    location.reg = reader.number();
    return;
  }
  for (const char operand : location_formats[kind].operands) {
    switch (operand) {
    case 'r': location.reg = reader.number(); break;
    case 's': location.second_reg = reader.number(); break;
    case 'b': location.base = reader.number(); break;
    case 'o': {
      const int64_t offset = int64_t{reader.signed_number()} * stack_offset_unit;
      if (offset < INT32_MIN || std::cmp_greater(offset, UINT32_MAX)) {
        reader.fail("has a stack offset wider than 32 bits");
      }
      location.offset = static_cast<int32_t>(offset);
      divides_unsigned = divides_unsigned || offset > INT32_MAX;
      break;
    }
    default: location.offset = static_cast<int32_t>(reader.number());
    }
  }
}

[[gnu::noinline, gnu::flatten]] void decode_variables(Bytes bytes, const DebugFormat& format, int32_t stack_offset_unit,
                                                      DebugInfo& info) {
  NibbleReader reader(bytes);
  const auto read_number = [&] { return static_cast<int32_t>(reader.number() - format.variable_bias); };
  info.variables.resize(reader.count(20));
  for (Variable& variable : info.variables) {
    if (format.call_results) {
      variable.number = read_number();
    }
    variable.start = reader.number();
    const uint32_t length_or_call = reader.number();
    if (!format.call_results) {
      variable.number = read_number();
    }
    const bool call_result = is_call_result(variable.number, format);
    variable.call_il = call_result ? length_or_call : 0;
    variable.end = variable.start + (call_result ? 1 : length_or_call);
    decode_location(reader, stack_offset_unit, variable.location, info.divides_unsigned);
  }
  // A layout other than the one we assumed would hardly end in the right place.
  if (reader.bytes_used() != bytes.size()) {
    reader.fail("has ", bytes.size() - reader.bytes_used(), " bytes left after its last variable");
  }
}

void decode_suspension_points(Bytes bytes, const DebugFormat& format, std::vector<SuspensionPoint>& points) {
  NibbleReader reader(bytes);
  points.resize(reader.count(8));
  uint32_t variables_left = reader.count(8);
  uint32_t native = 0;
  for (SuspensionPoint& point : points) {
    point.native = native += static_cast<uint32_t>(reader.signed_number());
    const uint32_t count = reader.number();
    if (count > variables_left) {
      reader.fail("has more variables at its suspension points than in all");
    }
    variables_left -= count;
    point.variables.resize(count);
  }
  for (SuspensionPoint& point : points) {
    for (KeptVariable& variable : point.variables) {
      variable.number = static_cast<int32_t>(reader.number() - format.variable_bias);
      variable.offset = reader.number();
    }
  }
  if (variables_left != 0 || reader.bytes_used() != bytes.size()) {
    reader.fail("goes on after its last variable");
  }
}

struct DebugParts {
  Bytes bounds;
  Bytes variables;
  Bytes inline_tree;
  Bytes async;
  size_t size = 0;
};

DebugParts split_debug_info(Bytes blob, const DebugFormat& format) {
  NibbleReader header(blob.as("debug info"));
  uint32_t bounds_size = header.number();
  const bool fat = format.fat_header && bounds_size == 0;
  if (fat) {
    bounds_size = header.number();
  }
  const uint32_t variables_size = header.number();
  uint64_t other_parts_size = 0;
  uint32_t last_other_size = 0;
  for (int part = 0; fat && part < runtime_parts; ++part) {
    other_parts_size += last_other_size = header.number();
  }
  const uint32_t async_size = fat ? header.number() : 0;

  ByteReader parts(blob.as("debug info"), header.bytes_used());
  const Bytes bounds = parts.take(bounds_size).as("debug bounds");
  const Bytes variables = parts.take(variables_size).as("debug variables");
  const Bytes inline_tree = parts.take(other_parts_size).from(other_parts_size - last_other_size).as("inline tree");
  const Bytes async = parts.take(async_size).as("async debug info");
  return {bounds, variables, inline_tree, async, parts.position()};
}

} // namespace

NameTable bound_source_names() {
  static constexpr auto names = std::to_array<NamedValue>({
      {0x01, "SequencePoint"},
      {Bound::stack_empty, "StackEmpty"},
      {0x04, "CallSite"},
      {0x08, "NativeEndOffsetUnknown"},
      {Bound::call_instruction, "CallInstruction"},
      {Bound::async, "Async"},
  });
  return names;
}

std::string_view special_bound_name(int32_t il) {
  switch (il) {
  case Bound::no_mapping: return "NoMapping";
  case Bound::prolog: return "Prolog";
  case Bound::epilog: return "Epilog";
  default: return {};
  }
}

std::string_view location_kind_name(LocationKind kind) { return location_formats.at(static_cast<size_t>(kind)).name; }

std::string_view location_operands(LocationKind kind) {
  return location_formats.at(static_cast<size_t>(kind)).operands;
}

std::string_view special_variable_name(int32_t number, const DebugFormat& format) {
  // Each version added its new numbers just above "unknown", which is always the lowest.
  switch (number == -format.variable_bias ? 0 : number) {
  case -1: return "<varargs handle>";
  case -2: return "<return buffer>";
  case -3: return "<generic context>";
  case -4: return "<continuation>";
  case call_result_number: return "<call result>";
  default: return "<unknown>";
  }
}

bool is_call_result(int32_t number, const DebugFormat& format) {
  return format.call_results && number == call_result_number;
}

void DebugInfo::clear() {
  bounds.clear();
  variables.clear();
  suspension_points.clear();
  size = 0;
  bounds_padding = 0;
  divides_unsigned = false;
}

Bytes find_debug_blob(ByteReader element) {
  // Methods with equal blobs share the first one. A distance of 0 means that the blob follows.
  if (ByteReader own = element; read_native_unsigned(own) == 0) {
    return own.bytes().from(own.position());
  }
  follow_back_reference(element);
  return element.bytes().from(element.position());
}

size_t debug_info_size(Bytes blob, const DebugFormat& format) { return split_debug_info(blob, format).size; }

Bytes stored_inline_tree(Bytes blob, const DebugFormat& format) { return split_debug_info(blob, format).inline_tree; }

void decode_debug_info(Bytes blob, const DebugFormat& format, int32_t stack_offset_unit, DebugInfo& info) {
  info.clear();
  const auto [bounds, variables, inline_tree, async, size] = split_debug_info(blob, format);
  info.size = size;
  if (!bounds.empty() && format.packed_flag_bits > 0) {
    info.bounds_padding = decode_packed_bounds(bounds, format.packed_flag_bits, info.bounds);
  } else if (!bounds.empty()) {
    decode_nibble_bounds(bounds, info.bounds);
  }
  if (!variables.empty()) {
    decode_variables(variables, format, stack_offset_unit, info);
  }
  if (!async.empty()) {
    decode_suspension_points(async, format, info.suspension_points);
  }
}

} // namespace r2rscope

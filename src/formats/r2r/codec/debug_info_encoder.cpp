#include "base/writers.h"
#include "formats/r2r/codec/debug_info.h"
#include "formats/r2r/codec/debug_info_layout.h"

#include <algorithm>
#include <bit>

namespace r2rscope {
namespace {

uint32_t stored_il(const Bound& bound) { return static_cast<uint32_t>(bound.il) + debug_layout::il_bias; }

void write_nibble_bounds(ByteWriter& out, const std::vector<Bound>& bounds) {
  NibbleWriter writer;
  writer.number(static_cast<uint32_t>(bounds.size()));
  uint32_t native = 0;
  for (const Bound& bound : bounds) {
    writer.number(bound.native - std::exchange(native, bound.native));
    writer.number(stored_il(bound));
    writer.number(bound.source);
  }
  out.append(writer.bytes());
}

void write_packed_bounds(ByteWriter& out, const std::vector<Bound>& bounds, unsigned flag_bits) {
  uint32_t any_delta = 1;
  uint32_t any_il = 1;
  uint32_t native = 0;
  for (const Bound& bound : bounds) {
    any_delta |= bound.native - std::exchange(native, bound.native);
    any_il |= stored_il(bound);
  }
  const auto native_bits = static_cast<unsigned>(std::bit_width(any_delta));
  const auto il_bits = static_cast<unsigned>(std::bit_width(any_il));
  NibbleWriter header;
  header.number(static_cast<uint32_t>(bounds.size()));
  header.number(native_bits - 1);
  header.number(il_bits - 1);
  out.append(header.bytes());

  BitWriter writer;
  native = 0;
  for (const Bound& bound : bounds) {
    uint32_t unwritten = bound.source;
    for (const uint32_t flag : std::span(debug_layout::packed_sources).first(flag_bits)) {
      writer.bit((bound.source & flag) != 0);
      unwritten &= ~flag;
    }
    if (unwritten != 0) {
      fail(Problem::usage, "this version of debug info cannot hold the source flags ", Hex{unwritten});
    }
    writer.bits(bound.native - std::exchange(native, bound.native), native_bits);
    writer.bits(stored_il(bound), il_bits);
  }
  out.append(writer.bytes());
}

void write_location(NibbleWriter& writer, const Location& location, int32_t stack_offset_unit, bool divides_unsigned) {
  writer.number(static_cast<uint32_t>(location.kind));
  for (const char operand : location_operands(location.kind)) {
    switch (operand) {
    case 'r': writer.number(location.reg); break;
    case 's': writer.number(location.second_reg); break;
    case 'b': writer.number(location.base); break;
    case 'o':
      if (location.offset % stack_offset_unit != 0 || location.offset / stack_offset_unit == INT32_MIN) {
        fail(Problem::usage, "debug info cannot hold the stack offset ", location.offset, " in units of ",
             stack_offset_unit, " bytes");
      }
      writer.signed_number(static_cast<int32_t>(
          (divides_unsigned ? int64_t{static_cast<uint32_t>(location.offset)} : location.offset) / stack_offset_unit));
      break;
    default: writer.number(static_cast<uint32_t>(location.offset));
    }
  }
}

void write_variables(NibbleWriter& writer, const DebugInfo& info, const DebugFormat& format,
                     int32_t stack_offset_unit) {
  writer.number(static_cast<uint32_t>(info.variables.size()));
  for (const Variable& variable : info.variables) {
    const bool call_result = is_call_result(variable.number, format);
    if (variable.number < -format.variable_bias ||
        (call_result ? variable.end != variable.start + 1 : variable.call_il != 0)) {
      fail(Problem::usage, "this version of debug info cannot hold variable ", variable.number, " from ",
           Hex{variable.start}, " to ", Hex{variable.end});
    }
    const uint32_t number = static_cast<uint32_t>(variable.number) + format.variable_bias;
    if (format.call_results) {
      writer.number(number);
    }
    writer.number(variable.start);
    writer.number(call_result ? variable.call_il : variable.end - variable.start);
    if (!format.call_results) {
      writer.number(number);
    }
    write_location(writer, variable.location, stack_offset_unit, info.divides_unsigned);
  }
}

void write_suspension_points(NibbleWriter& writer, const std::vector<SuspensionPoint>& points,
                             const DebugFormat& format) {
  if (!format.fat_header) {
    fail(Problem::usage, "this version of debug info cannot hold suspension points");
  }
  uint32_t variables = 0;
  for (const SuspensionPoint& point : points) {
    variables += static_cast<uint32_t>(point.variables.size());
  }
  writer.number(static_cast<uint32_t>(points.size()));
  writer.number(variables);
  uint32_t native = 0;
  for (const SuspensionPoint& point : points) {
    writer.signed_number(static_cast<int32_t>(point.native - std::exchange(native, point.native)));
    writer.number(static_cast<uint32_t>(point.variables.size()));
  }
  for (const SuspensionPoint& point : points) {
    for (const KeptVariable& variable : point.variables) {
      writer.number(static_cast<uint32_t>(variable.number) + format.variable_bias);
      writer.number(variable.offset);
    }
  }
}

} // namespace

std::vector<uint8_t> encode_debug_info(const DebugInfo& info, const DebugFormat& format, int32_t stack_offset_unit) {
  ByteWriter bounds;
  if (!info.bounds.empty() && format.packed_flag_bits > 0) {
    write_packed_bounds(bounds, info.bounds, format.packed_flag_bits);
    bounds.zeros(info.bounds_padding);
  } else if (!info.bounds.empty()) {
    write_nibble_bounds(bounds, info.bounds);
  }
  NibbleWriter variables;
  if (!info.variables.empty()) {
    write_variables(variables, info, format, stack_offset_unit);
  }
  NibbleWriter async;
  if (!info.suspension_points.empty()) {
    write_suspension_points(async, info.suspension_points, format);
  }

  // Where a first size of 0 announces the fat header, only that header can say that there are no bounds.
  const bool fat = format.fat_header && (info.bounds.empty() || !info.suspension_points.empty());
  NibbleWriter header;
  if (fat) {
    header.number(0);
  }
  header.number(static_cast<uint32_t>(bounds.size()));
  header.number(static_cast<uint32_t>(variables.bytes().size()));
  for (int part = 0; fat && part < debug_layout::runtime_parts; ++part) {
    header.number(0);
  }
  if (fat) {
    header.number(static_cast<uint32_t>(async.bytes().size()));
  }
  ByteWriter blob;
  blob.append(header.bytes());
  blob.append(bounds.bytes());
  blob.append(variables.bytes());
  blob.append(async.bytes());
  return blob.take();
}

} // namespace r2rscope

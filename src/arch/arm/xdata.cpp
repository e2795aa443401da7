#include "arch/arm/xdata.h"

#include "arch/arm/bit_field.h"
#include "base/writers.h"

#include <algorithm>

namespace r2rscope::arm {
namespace {

struct XdataFields {
  explicit XdataFields(const XdataFormat& format) : thumb(format.has_thumb_fields ? 1 : 0) {}

  unsigned thumb;
  // The header.
  BitField length{0, 18};
  BitField version{18, 2};
  BitField has_personality{20, 1};
  BitField has_final_epilog{21, 1};
  BitField is_fragment{22, thumb};
  BitField epilogs{22 + thumb, 5};
  BitField code_words{27 + thumb, 5 - thumb};
  // Its extension.
  BitField extended_epilogs{0, 16};
  BitField extended_code_words{16, 8};
  BitField extended_reserved{24, 8};
  // A scope.
  BitField start{0, 18};
  BitField scope_reserved{18, 4 - (2 * thumb)};
  BitField condition{20, 4 * thumb};
  BitField first_byte{22 + (2 * thumb), 10 - (2 * thumb)};
};

BitField value_field(const OpFormat& op) { return {0, op.value_bits}; }
BitField register_field(const OpFormat& op) { return {op.value_bits, op.register_bits}; }

Operation read_xdata_operation(ByteReader& codes, const XdataFormat& format) {
  const uint8_t first = codes.peek();
  for (const OpFormat& op : format.ops) {
    const unsigned field_bits = 0U + op.register_bits + op.value_bits;
    const unsigned below_first = (op.size - 1U) * 8;
    if (((uint32_t{first} << below_first) ^ op.opcode) >> std::max(field_bits, below_first) != 0) {
      continue;
    }
    const auto stored = static_cast<uint32_t>(codes.big_endian(op.size));
    if ((stored ^ op.opcode) >> field_bits != 0) {
      codes.seek(codes.position() - op.size);
      break;
    }
    return {static_cast<uint8_t>(&op - format.ops.data()), static_cast<uint16_t>(register_field(op).of(stored)),
            (value_field(op).of(stored) + op.bias) * op.unit};
  }
  codes.fail("has the unknown operation ", Hex{first, 2});
}

/// `value` counted in `unit`s, in its place in a word.
uint32_t place(BitField field, uint64_t value, std::string_view what, uint32_t unit = 1) {
  if (value % unit != 0 || value / unit > field.largest()) {
    fail(Problem::usage, "Arm unwind info cannot hold ", value, " as ", what);
  }
  return static_cast<uint32_t>(value / unit) << field.lowest;
}

void write_xdata_operation(ByteWriter& codes, const Operation& operation, const XdataFormat& format) {
  if (operation.op >= format.ops.size()) {
    fail(Problem::usage, "Arm unwind info has no operation ", operation.op);
  }
  const OpFormat& op = format.ops[operation.op];
  const uint32_t least = uint32_t{op.bias} * op.unit;
  if (operation.value < least) {
    fail(Problem::usage, "Arm unwind info cannot hold ", operation.value, " as ", op.name);
  }
  codes.big_endian(op.opcode | place(register_field(op), operation.registers, "a register field") |
                       place(value_field(op), operation.value - least, op.name, op.unit),
                   op.size);
}

} // namespace

uint32_t xdata_function_size(Bytes record, const XdataFormat& format) {
  return XdataFields(format).length.of(record.read<uint32_t>(0)) * format.code_unit;
}

Xdata decode_xdata(Bytes record, const XdataFormat& format) {
  const XdataFields fields(format);
  ByteReader reader(record.as("unwind info"));
  const auto header = reader.read<uint32_t>();
  if (fields.version.of(header) != 0) {
    reader.bytes().fail(0, "has the unknown version ", fields.version.of(header));
  }
  const auto word_without = [&](BitField reserved) {
    const auto word = reader.read<uint32_t>();
    if (reserved.of(word) != 0) {
      reader.bytes().fail(reader.position() - 4, "has reserved bits set");
    }
    return word;
  };
  Xdata xdata;
  xdata.function_size = xdata_function_size(record, format);
  xdata.is_fragment = fields.is_fragment.of(header) != 0;
  uint32_t epilogs = fields.epilogs.of(header);
  uint32_t code_words = fields.code_words.of(header);
  xdata.is_extended = epilogs == 0 && code_words == 0;
  if (xdata.is_extended) {
    const uint32_t extension = word_without(fields.extended_reserved);
    epilogs = fields.extended_epilogs.of(extension);
    code_words = fields.extended_code_words.of(extension);
  }
  const bool has_final_epilog = fields.has_final_epilog.of(header) != 0;
  while (!has_final_epilog && xdata.scopes.size() < epilogs) {
    const uint32_t scope = word_without(fields.scope_reserved);
    xdata.scopes.push_back(
        {fields.start.of(scope) * format.code_unit, fields.first_byte.of(scope),
         format.has_thumb_fields ? static_cast<uint8_t>(fields.condition.of(scope)) : EpilogScope::always});
  }

  ByteReader codes(reader.take(uint64_t{code_words} * 4));
  std::vector<uint32_t> first_bytes;
  first_bytes.reserve(codes.remaining());
  xdata.operations.reserve(codes.remaining());
  while (!codes.at_end()) {
    first_bytes.push_back(static_cast<uint32_t>(codes.position()));
    xdata.operations.push_back(read_xdata_operation(codes, format));
  }
  const auto operation_at = [&](uint32_t byte) {
    const auto found = std::ranges::lower_bound(first_bytes, byte);
    if (found == first_bytes.end() || *found != byte) {
      reader.bytes().fail(0, "has an epilog at code byte ", byte, ", where no operation starts");
    }
    return static_cast<uint32_t>(found - first_bytes.begin());
  };
  for (EpilogScope& scope : xdata.scopes) {
    scope.first_operation = operation_at(scope.first_operation);
  }
  if (has_final_epilog) {
    xdata.final_epilog = operation_at(epilogs);
  }
  if (fields.has_personality.of(header) != 0) {
    xdata.personality = reader.read<Rva>();
  }
  return xdata;
}

std::vector<uint8_t> encode_xdata(const Xdata& xdata, const XdataFormat& format) {
  const XdataFields fields(format);
  ByteWriter codes;
  std::vector<size_t> first_bytes;
  for (const Operation& operation : xdata.operations) {
    first_bytes.push_back(codes.size());
    write_xdata_operation(codes, operation, format);
  }
  while (codes.size() % 4 != 0) {
    const auto is_padding = [](const OpFormat& op) { return op.name == "end"; };
    codes.byte(static_cast<uint8_t>(std::ranges::find_if(format.ops, is_padding)->opcode));
  }
  const auto first_byte_of = [&](uint32_t operation) {
    if (operation >= first_bytes.size()) {
      fail(Problem::usage, "an epilog starts at operation ", operation, " of ", first_bytes.size());
    }
    return first_bytes[operation];
  };
  if (xdata.final_epilog && !xdata.scopes.empty()) {
    fail(Problem::usage, "Arm unwind info cannot hold both a final epilog and epilog scopes");
  }

  const size_t epilogs = xdata.final_epilog ? first_byte_of(*xdata.final_epilog) : xdata.scopes.size();
  const size_t code_words = codes.size() / 4;
  const bool is_extended = xdata.is_extended || epilogs > fields.epilogs.largest() ||
                           code_words > fields.code_words.largest() || epilogs + code_words == 0;
  const uint32_t counts =
      place(is_extended ? fields.extended_epilogs : fields.epilogs, epilogs, "a count of epilogs") |
      place(is_extended ? fields.extended_code_words : fields.code_words, code_words, "a count of code words");
  ByteWriter out;
  out.write(place(fields.length, xdata.function_size, "a function's size", format.code_unit) |
            (xdata.personality ? fields.has_personality.mask() : 0) |
            (xdata.final_epilog ? fields.has_final_epilog.mask() : 0) |
            place(fields.is_fragment, xdata.is_fragment ? 1 : 0, "the F bit") | (is_extended ? 0 : counts));
  if (is_extended) {
    out.write(counts);
  }
  for (const EpilogScope& scope : xdata.scopes) {
    if (!format.has_thumb_fields && scope.condition != EpilogScope::always) {
      fail(Problem::usage, "Arm64 unwind info cannot hold a conditional epilog");
    }
    out.write(place(fields.start, scope.start, "an epilog's start", format.code_unit) |
              place(fields.condition, format.has_thumb_fields ? scope.condition : 0, "a condition") |
              place(fields.first_byte, first_byte_of(scope.first_operation), "an epilog's first code byte"));
  }
  out.append(codes.bytes());
  if (xdata.personality) {
    out.write(*xdata.personality);
  }
  return out.take();
}

} // namespace r2rscope::arm

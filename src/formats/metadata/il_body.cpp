#include "formats/metadata/il_body.h"

#include "base/readers.h"

namespace r2rscope {
namespace {

namespace il_header {
constexpr unsigned format_mask = 0x03;
constexpr unsigned tiny = 0x02;
constexpr unsigned fat = 0x03;
constexpr unsigned more_sections = 0x08;
constexpr unsigned init_locals = 0x10;
constexpr unsigned fat_size = 12;
} // namespace il_header

namespace il_section {
constexpr unsigned kind_mask = 0x3f;
constexpr unsigned exception_table = 0x01;
constexpr unsigned fat = 0x40;
constexpr unsigned more = 0x80;
constexpr unsigned header_size = 4;
} // namespace il_section

constexpr uint8_t two_byte_opcode = 0xfe;
constexpr uint8_t local_signature_mark = 0x07;

template <class Offset, class Length> void read_il_clauses(Bytes table, IlBody& body) {
  constexpr size_t clause_size = (3 * sizeof(Offset)) + (2 * sizeof(Length)) + 4;
  for (ByteReader reader(table); reader.remaining() >= clause_size;) {
    const auto read_block = [&](uint32_t& start, uint32_t& end) {
      start = reader.read<Offset>();
      const auto length = reader.read<Length>();
      if (!body.code.contains(start, length)) {
        reader.fail("has a clause that does not lie in the method");
      }
      end = start + length;
    };
    ExceptionClause& clause = body.clauses.emplace_back();
    clause.flags = reader.read<Offset>();
    read_block(clause.try_start, clause.try_end);
    read_block(clause.handler_start, clause.handler_end);
    clause.type_or_filter = reader.read<uint32_t>();
  }
}

void read_il_sections(ByteReader& reader, IlBody& body) {
  for (bool more = true; more;) {
    reader.seek(align_up(reader.position(), 4));
    const auto header = reader.read<uint32_t>();
    const bool is_fat = (header & il_section::fat) != 0;
    const uint32_t size = is_fat ? header >> 8 : (header >> 8) & 0xff;
    if (size < il_section::header_size) {
      reader.fail("has a section of ", size, " bytes, less than its header");
    }
    if ((header & il_section::kind_mask) == il_section::exception_table) {
      // Some compilers leave the header out of the size. Dividing, as the runtime does, reads theirs too.
      const uint32_t clause_size = is_fat ? 24 : 12;
      const Bytes table = reader.take(size - (size % clause_size));
      is_fat ? read_il_clauses<uint32_t, uint32_t>(table, body) : read_il_clauses<uint16_t, uint8_t>(table, body);
    } else {
      reader.take(size - il_section::header_size);
    }
    more = (header & il_section::more) != 0;
  }
}

/// Which operand comes next cannot be predicted, so this has no branch on its kind.
int64_t read_il_operand(ByteReader& reader, IlOperand operand) {
  const unsigned size = il_operand_size(operand);
  const size_t readable = reader.remaining();
  const Bytes stored = reader.take(size);
  uint64_t bits = 0;
  if (readable >= sizeof bits) [[likely]] {
    std::memcpy(&bits, stored.data(), sizeof bits);
  } else {
    for (unsigned index = 0; index < size; ++index) {
      bits |= uint64_t{stored.data()[index]} << (8 * index);
    }
  }
  constexpr auto bit = [](IlOperand each) { return 1U << static_cast<unsigned>(each); };
  constexpr unsigned is_signed =
      bit(IlOperand::int8) | bit(IlOperand::short_branch) | bit(IlOperand::int32) | bit(IlOperand::branch);
  const uint64_t mask = ((uint64_t{1} << (4 * size)) << (4 * size)) - 1;
  const uint64_t sign = (mask ^ (mask >> 1)) * ((is_signed >> static_cast<unsigned>(operand)) & 1);
  return static_cast<int64_t>(((bits & mask) ^ sign) - sign);
}

} // namespace

uint32_t IlInstruction::target_count() const {
  const bool has_one = opcode->operand == IlOperand::branch || opcode->operand == IlOperand::short_branch;
  return has_one ? 1 : static_cast<uint32_t>(table.count<uint32_t>());
}

uint32_t IlInstruction::target(uint32_t index) const {
  return end() + (table.empty() ? static_cast<uint32_t>(operand) : table.element<uint32_t>(index));
}

IlBody IlBody::read(Bytes bytes) {
  ByteReader reader(bytes.as("IL body"));
  IlBody body;
  const unsigned format = reader.peek() & il_header::format_mask;
  if (format == il_header::tiny) {
    body.code = reader.take(reader.byte() >> 2U);
    body.size = reader.position();
    return body;
  }
  const auto flags = reader.read<uint16_t>();
  const unsigned header_size = (flags >> 12U) * 4U;
  if (format != il_header::fat || header_size < il_header::fat_size) {
    reader.bytes().fail(0, "has a header that is neither tiny nor fat");
  }
  body.zeroes_locals = (flags & il_header::init_locals) != 0;
  body.max_stack = reader.read<uint16_t>();
  const auto code_size = reader.read<uint32_t>();
  body.local_signature = reader.read<Token>();
  reader.seek(header_size);
  body.code = reader.take(code_size);
  if ((flags & il_header::more_sections) != 0) {
    read_il_sections(reader, body);
  }
  body.size = reader.position();
  return body;
}

IlInstruction IlBody::instruction_at(uint32_t offset) const {
  ByteReader reader(code, offset);
  const uint8_t first = reader.byte();
  const auto stored = static_cast<uint16_t>(first == two_byte_opcode ? (first << 8) | reader.byte() : first);
  IlInstruction instruction{.offset = offset, .opcode = find_il_opcode(stored)};
  if (instruction.opcode == nullptr) {
    code.fail(offset, "has the unknown opcode ", Hex{stored});
  }
  instruction.operand = read_il_operand(reader, instruction.opcode->operand);
  if (instruction.opcode->operand == IlOperand::switch_table) {
    instruction.table = reader.take(static_cast<uint64_t>(instruction.operand) * 4);
  }
  instruction.size = static_cast<uint32_t>(reader.position() - offset);
  return instruction;
}

std::vector<IlInstruction> IlBody::instructions() const {
  std::vector<IlInstruction> all;
  for (uint32_t offset = 0; offset < code.size(); offset = all.back().end()) {
    all.push_back(instruction_at(offset));
  }
  return all;
}

Types IlBody::local_types(const Metadata& metadata, ModuleIndex module, TypeStore& store) const {
  if (row_of(local_signature) == 0) {
    return {};
  }
  if (table_of(local_signature) != Table::stand_alone_sig) {
    metadata.fail_token(local_signature, "signature");
  }
  ByteReader reader(metadata.blob(column::stand_alone_signature, row_of(local_signature)).as("local signature"));
  if (reader.byte() != local_signature_mark) {
    reader.bytes().fail(0, "is another kind of signature");
  }
  const uint32_t count = read_compressed(reader);
  return store.read(reader, module, module, count);
}

} // namespace r2rscope

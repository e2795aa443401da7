#pragma once

// A method's IL: its header and exception sections (ECMA-335 II.25.4), and its instructions (partition III).

#include "base/bytes.h"
#include "formats/metadata/metadata.h"
#include "formats/metadata/signature.h"

#include <r2rscope/exception_clause.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace r2rscope {

enum class IlOperand : uint8_t {
  none,
  int8,
  uint8,
  uint16,
  int32,
  int64,
  float32,
  float64,
  short_branch,
  branch,
  switch_table,
  /// This and the rest are tokens.
  method,
  field,
  type,
  /// A method, a field or a type.
  member,
  signature,
  string,
};

enum class IlFlow : uint8_t {
  next,
  call,
  /// To a target or to the next instruction.
  branch,
  /// To its target alone.
  jump,
  /// It returns, throws, or ends a handler.
  stop,
  prefix,
};

struct IlOpcode {
  /// A two-byte opcode has 0xfe in its high byte.
  uint16_t code = 0;
  std::string_view name;
  IlOperand operand = IlOperand::none;
  IlFlow flow = IlFlow::next;
};

/// For tables by opcode.
constexpr size_t il_opcode_slots = 0x200;
constexpr size_t il_opcode_slot(uint16_t code) { return (code & 0xffU) + (code > 0xff ? 0x100 : 0); }

/// Null if the code means nothing.
const IlOpcode* find_il_opcode(uint16_t code);

/// For a `switch`, that of its count.
inline constexpr std::array<uint8_t, 17> il_operand_sizes{0, 1, 1, 2, 4, 8, 4, 8, 1, 4, 4, 4, 4, 4, 4, 4, 4};
static_assert(il_operand_sizes.size() == static_cast<size_t>(IlOperand::string) + 1);

constexpr uint8_t il_operand_size(IlOperand operand) { return il_operand_sizes[static_cast<size_t>(operand)]; }

/// By an instruction's first byte: its size, or 0 if that byte alone does not give one.
extern const std::array<uint8_t, 256> simple_il_sizes;

struct IlInstruction {
  uint32_t offset = 0;
  uint32_t size = 0;
  const IlOpcode* opcode = nullptr;
  /// A number, a token, or the bits of a floating-point number.
  int64_t operand = 0;
  /// The stored distances of a `switch`.
  Bytes table;

  uint32_t end() const { return offset + size; }
  Token token() const { return Token{static_cast<uint32_t>(operand)}; }
  /// Of a branch or `switch`; 0 for any other.
  uint32_t target_count() const;
  /// An IL offset. Nothing checks that it lies in the method.
  uint32_t target(uint32_t index) const;
};

/// Prints as `IL_000c`.
struct IlLabel {
  uint32_t offset = 0;
};

inline Text& operator<<(Text& out, IlLabel label) { return out << "IL_" << HexDigits{label.offset, 4}; }

struct IlBody {
  Bytes code;
  uint16_t max_stack = 8;
  bool zeroes_locals = false;
  /// A StandAloneSig; its row is 0 if there are no locals.
  Token local_signature{};
  /// Inner clauses come first.
  std::vector<ExceptionClause> clauses;
  /// Bytes in the header, the code and the sections.
  size_t size = 0;

  /// `bytes` starts at the header, and may go on past the body.
  static IlBody read(Bytes bytes);

  IlInstruction instruction_at(uint32_t offset) const;
  /// The same as `instruction_at(offset).end()`, and faster.
  uint32_t instruction_end(uint32_t offset) const {
    const uint8_t length = simple_il_sizes[code.read<uint8_t>(offset)];
    return length != 0 && code.contains(offset, length) ? offset + length : instruction_at(offset).end();
  }
  std::vector<IlInstruction> instructions() const;
  /// By slot. `metadata` and `module` are those of the method.
  Types local_types(const Metadata& metadata, ModuleIndex module, TypeStore& store) const;
};

} // namespace r2rscope

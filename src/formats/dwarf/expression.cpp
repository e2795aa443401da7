#include "formats/dwarf/expression.h"

#include "base/error.h"

namespace r2rscope::dwarf {
namespace {

constexpr uint32_t numbers_in_code = 32;
constexpr unsigned branch_size = 2;
constexpr unsigned type_operand_size = 4;

template <class Value> const Value& operand_as(const Expression::Argument& argument) {
  const Value* value = std::get_if<Value>(&argument);
  if (value == nullptr) {
    fail(Problem::usage, "DWARF: an operand is missing, surplus or of the wrong kind");
  }
  return *value;
}

unsigned size_in_series(Operand operand, Operand first) {
  return 1U << (static_cast<unsigned>(operand) - static_cast<unsigned>(first));
}

} // namespace

Expression& Expression::encode(const Operation& operation, const Arguments& arguments) {
  try {
    bytes_.byte(operation.code);
    encode_operand(operation, arguments, 0);
    encode_operand(operation, arguments, 1);
  } catch (const Error& error) {
    fail(error.problem(), error.what(), ", in DW_OP_", operation.name);
  }
  return *this;
}

void Expression::encode_operand(const Operation& operation, const Arguments& arguments, size_t index) {
  using Kind = Relocation::Kind;
  const Argument& given = arguments.at(index);
  switch (const Operand operand = operation.operands.at(index)) {
  case Operand::none: operand_as<std::monostate>(given); break;
  case Operand::address: bytes_.address(operand_as<Address>(given), encoding_.address_size); break;
  case Operand::encoded_address:
    bytes_.encoded_address(operand_as<Address>(given), bytes_.bytes().back(), encoding_.address_size);
    break;
  case Operand::label: branch_to(operand_as<Label>(given)); break;
  case Operand::die16: bytes_.die(operand_as<Die>(given), Kind::die_in_unit, 2); break;
  case Operand::die32: bytes_.die(operand_as<Die>(given), Kind::die_in_unit, 4); break;
  case Operand::die_in_section: bytes_.die(operand_as<Die>(given), Kind::die_in_section, encoding_.offset_size); break;
  case Operand::type_or_generic:
    if (const auto* number = std::get_if<Number>(&given); number != nullptr && number->bits == 0) {
      bytes_.byte(0);
      break;
    }
    [[fallthrough]];
  case Operand::type: bytes_.die(operand_as<Die>(given), Kind::die_in_unit_leb128, type_operand_size); break;
  case Operand::block:
  case Operand::short_block: {
    const auto block = operand_as<std::span<const uint8_t>>(given);
    operand == Operand::block ? bytes_.uleb(block.size()) : bytes_.fixed(block.size(), 1);
    bytes_.append(block);
    break;
  }
  case Operand::expression: {
    // A copy, since an expression may be given itself.
    const Buffer nested = operand_as<const Expression*>(given)->encoded();
    bytes_.uleb(nested.size());
    bytes_.splice(nested);
    break;
  }
  default: encode_number(operand, operand_as<Number>(given));
  }
}

void Expression::encode_number(Operand operand, Number number) {
  const auto value = static_cast<int64_t>(number.bits);
  const bool is_signed = operand == Operand::sleb || (operand >= Operand::s8 && operand <= Operand::s64);
  if (number.is_negative && !is_signed) {
    fail(Problem::limit, "DWARF: ", value, " does not fit in an unsigned operand");
  }
  if ((is_signed && (value < 0) != number.is_negative) ||
      (operand == Operand::in_code && number.bits >= numbers_in_code)) {
    fail(Problem::limit, "DWARF: ", number.bits, " does not fit in its operand");
  }
  if (operand == Operand::in_code) {
    bytes_.patch(bytes_.size() - 1, static_cast<uint8_t>(bytes_.bytes().back() + number.bits));
  } else if (operand == Operand::uleb) {
    bytes_.uleb(number.bits);
  } else if (operand == Operand::sleb) {
    bytes_.sleb(value);
  } else if (is_signed) {
    bytes_.fixed_signed(value, size_in_series(operand, Operand::s8));
  } else {
    bytes_.fixed(number.bits, size_in_series(operand, Operand::u8));
  }
}

Expression& Expression::in_register(uint32_t reg) {
  if (reg >= numbers_in_code) {
    return add(op::regx, reg);
  }
  // Most of a program's locations are just this, and it has no operand to check.
  bytes_.byte(static_cast<uint8_t>(op::reg.code + reg));
  return *this;
}

Expression& Expression::at_register(uint32_t reg, int64_t offset) {
  return add(reg < numbers_in_code ? op::breg : op::bregx, reg, offset);
}

Label Expression::new_label() {
  targets_.emplace_back();
  return Label{static_cast<uint32_t>(targets_.size() - 1)};
}

Expression::Target& Expression::target_of(Label label) {
  if (static_cast<size_t>(label) >= targets_.size()) {
    fail(Problem::usage, "DWARF: a label belongs to another expression");
  }
  return targets_[static_cast<size_t>(label)];
}

void Expression::branch_to(Label label) {
  Target& target = target_of(label);
  const size_t end = bytes_.size() + branch_size;
  bytes_.fixed_signed(static_cast<int64_t>(target.offset.value_or(end) - end), branch_size);
  if (!target.offset) {
    target.waiting.push_back(end);
  }
}

Expression& Expression::bind(Label label) {
  Target& target = target_of(label);
  if (target.offset) {
    fail(Problem::usage, "DWARF: a label is bound twice");
  }
  for (const size_t end : target.waiting) {
    bytes_.patch_signed(end - branch_size, static_cast<int64_t>(bytes_.size() - end), branch_size);
  }
  target = {bytes_.size(), {}};
  return *this;
}

const Buffer& Expression::encoded() const {
  for (const Target& target : targets_) {
    if (!target.waiting.empty()) {
      fail(Problem::usage, "DWARF: a branch goes to a label that was never bound");
    }
  }
  return bytes_;
}

void Expression::clear() {
  bytes_.clear();
  targets_.clear();
}

} // namespace r2rscope::dwarf

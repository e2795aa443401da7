#pragma once

#include "formats/dwarf/buffer.h"
#include "formats/dwarf/operations.h"

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

namespace r2rscope::dwarf {

/// A place in an Expression that a branch can go to.
enum class Label : uint32_t {};

/// A DWARF expression, encoded as it is built. After it has thrown, it must be cleared before it is used again.
class Expression {
public:
  /// Any integer from -2^63 to 2^64 - 1.
  struct Number {
    uint64_t bits = 0;
    bool is_negative = false;
  };

  using Argument =
      std::variant<std::monostate, Number, Address, Die, Label, std::span<const uint8_t>, const Expression*>;

  explicit Expression(const Encoding& encoding) : encoding_(encoding.checked()) {}

  /// Throws unless the operands are those that the operation takes, and fit. A nested Expression is given by address.
  template <class... Operands> Expression& add(const Operation& operation, const Operands&... operands) {
    return encode(operation, {argument(operands)...});
  }

  /// These pick the shortest operation.
  Expression& in_register(uint32_t reg);
  Expression& at_register(uint32_t reg, int64_t offset);

  Label new_label();
  /// Puts the label before the next operation.
  Expression& bind(Label label);

  /// Throws if a branch goes to a label that was never bound.
  const Buffer& encoded() const;
  void clear();

private:
  using Arguments = std::array<Argument, 2>;

  struct Target {
    std::optional<size_t> offset;
    /// Where each branch that waits for the offset ends.
    std::vector<size_t> waiting;
  };

  template <class Value> static Argument argument(const Value& value) {
    if constexpr (std::integral<Value>) {
      return Number{static_cast<uint64_t>(value), std::cmp_less(value, 0)};
    } else {
      return value;
    }
  }

  Expression& encode(const Operation& operation, const Arguments& arguments);
  void encode_operand(const Operation& operation, const Arguments& arguments, size_t index);
  void encode_number(Operand operand, Number number);
  void branch_to(Label label);
  Target& target_of(Label label);

  Encoding encoding_;
  Buffer bytes_;
  std::vector<Target> targets_;
};

} // namespace r2rscope::dwarf

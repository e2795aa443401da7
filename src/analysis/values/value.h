#pragma once

// What is known of a register or a stack slot, on every path that leads to some instruction.

#include "base/address_map.h"
#include "types/type.h"

#include <cstdint>

namespace r2rscope {

class TypeLoader;

enum class ValueKind : uint8_t {
  unknown,
  /// Null is the number 0.
  number,
  /// An object that is at least of the type, or with an offset a byref into one. A value type is boxed.
  object,
  /// The address of a value of the type, wherever that lies.
  by_ref,
  /// The address of one of the type's blocks of static fields.
  statics,
  /// A distance into objects of the type, which a cell gave because their layout can change.
  field_offset,
  /// Of exactly the type.
  type_handle,
  /// Of the object that its origin read it from.
  method_table,
  /// The code that a delegate of the type calls. Its origin read it from the delegate.
  delegate_entry,
  /// An address that the JIT wrote into the code.
  absolute,
  /// These have a cell's RVA for their offset: its address, what it holds, and the method that calling it finds.
  cell,
  cell_contents,
  found_method,
};

/// Where a value was taken from, which gives it a name.
struct Origin {
  enum class Kind : uint8_t { none, variable, access };

  /// Into the debug info's variables, or the flow's accesses.
  uint32_t index = 0;
  Kind kind = Kind::none;
};

/// A number or an address is `offset` plus some multiple of `stride`, from where its kind says.
struct Value {
  const Type* type = nullptr;
  int32_t offset = 0;
  uint32_t stride = 0;
  uint32_t origin_index = 0;
  Origin::Kind origin_kind = Origin::Kind::none;
  ValueKind kind = ValueKind::unknown;
  StaticBlock block = StaticBlock::plain;

  static Value of(ValueKind kind, const Type* type) { return {.type = type, .kind = kind}; }
  static Value of(ValueKind kind, Rva cell) { return {.offset = static_cast<int32_t>(raw(cell)), .kind = kind}; }
  static Value constant(int32_t number) { return {.offset = number, .kind = ValueKind::number}; }
  /// What a variable, a field or a result of the type holds. Unknown unless that is a reference or a byref.
  static Value holding(const Type* type);

  Origin origin() const { return {origin_index, origin_kind}; }
  Value from(Origin origin) const { return {type, offset, stride, origin.index, origin.kind, kind, block}; }
  Rva cell() const { return Rva{static_cast<uint32_t>(offset)}; }
  bool is_known() const { return kind != ValueKind::unknown; }
  bool is_address() const { return kind >= ValueKind::object && kind <= ValueKind::statics; }
  bool is_at_start() const { return offset == 0 && stride == 0; }
  bool is_reference() const { return kind == ValueKind::object && is_at_start(); }
  bool is_null() const { return kind == ValueKind::number && is_at_start(); }
  bool operator==(const Value&) const = default;
};

inline Value Value::holding(const Type* type) {
  if (type == nullptr || type->kind < TypeKind::by_ref) {
    return {};
  }
  return type->kind == TypeKind::by_ref ? of(ValueKind::by_ref, type->target) : of(ValueKind::object, type);
}

/// An unknown value counts as any number.
Value operator+(const Value& first, const Value& second);
Value operator*(const Value& value, uint32_t factor);

/// What holds whichever of the two it is.
Value either(TypeLoader& types, const Value& first, const Value& second);

/// Of two types that one object is known to have, the one that says more.
const Type& more_exact(TypeLoader& types, const Type& known, const Type& claimed);

} // namespace r2rscope

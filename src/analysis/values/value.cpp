#include "analysis/values/value.h"

#include "analysis/values/access.h"
#include "types/type_loader.h"

#include <cstdlib>
#include <numeric>

namespace r2rscope {
namespace {

/// No object is this large, and sums of such numbers cannot overflow.
constexpr int64_t largest_distance = int64_t{1} << 28;

bool has_distance(const Value& value) { return value.kind <= ValueKind::field_offset; }

uint32_t stride_of(const Value& value) { return value.is_known() ? value.stride : 1; }

uint32_t common_stride(uint32_t first, uint32_t second) {
  return first == 0 || second == 0 ? first + second : std::gcd(first, second);
}

Value at_distance(Value value, int64_t offset, uint64_t stride) {
  if (std::abs(offset) > largest_distance || stride > largest_distance || (!value.is_address() && stride == 1)) {
    return {};
  }
  value.kind = value.is_known() ? value.kind : ValueKind::number;
  value.offset = static_cast<int32_t>(offset);
  value.stride = static_cast<uint32_t>(stride);
  return value;
}

/// Code adds such a distance to nothing but a constant, or an object that has the field.
Value add_field_offset(const Value& other, const Value& distance) {
  if (other.stride != 0 || other.kind > ValueKind::object) {
    return {};
  }
  Value sum = distance.from(other.origin());
  sum.kind = other.kind == ValueKind::number ? ValueKind::field_offset : ValueKind::object;
  return at_distance(sum, int64_t{distance.offset} + other.offset, distance.stride);
}

/// Two addresses of which no more is certain than what they point to.
Value either_target(TypeLoader& types, const Value& first, const Value& second) {
  if (!first.is_address() || !second.is_address() || first.is_reference() || second.is_reference()) {
    return {};
  }
  FieldAccess left;
  FieldAccess right;
  left.locate(types, first, 0);
  right.locate(types, second, 0);
  return left.type != nullptr && left.type == right.type ? Value::of(ValueKind::by_ref, left.type) : Value{};
}

} // namespace

Value operator+(const Value& first, const Value& second) {
  if (!has_distance(first) || !has_distance(second) || (first.is_address() && second.is_address())) {
    return {};
  }
  if (first.kind == ValueKind::field_offset || second.kind == ValueKind::field_offset) {
    return first.kind == ValueKind::field_offset ? add_field_offset(second, first) : add_field_offset(first, second);
  }
  return at_distance(second.is_address() ? second : first, int64_t{first.offset} + second.offset,
                     common_stride(stride_of(first), stride_of(second)));
}

Value operator*(const Value& value, uint32_t factor) {
  if (factor == 1) {
    return value;
  }
  return value.kind <= ValueKind::number
             ? at_distance({}, int64_t{value.offset} * factor, uint64_t{stride_of(value)} * factor)
             : Value{};
}

Value either(TypeLoader& types, const Value& first, const Value& second) {
  if (first == second) {
    return first;
  }
  if (first.kind != second.kind) {
    const Value& other = first.is_null() ? second : first;
    const bool is_pointer = other.kind == ValueKind::object || other.kind == ValueKind::by_ref;
    return is_pointer && (first.is_null() || second.is_null()) ? other : either_target(types, first, second);
  }
  const bool has_one_origin = first.origin_kind == second.origin_kind && first.origin_index == second.origin_index;
  Value common = has_one_origin ? first : first.from({});
  if (first.type != second.type) {
    if (!first.is_reference() || !second.is_reference()) {
      return either_target(types, first, second);
    }
    common.type = &types.common_type(*first.type, *second.type);
  }
  if (first.kind > ValueKind::statics || first.block != second.block) {
    return first.offset == second.offset && first.block == second.block ? common : Value{};
  }
  const auto gap = static_cast<uint32_t>(std::abs(first.offset - second.offset));
  return at_distance(common, first.offset, common_stride(common_stride(first.stride, second.stride), gap));
}

// Every type lasts as long as its loader.
// NOLINTBEGIN(bugprone-return-const-ref-from-parameter)
const Type& more_exact(TypeLoader& types, const Type& known, const Type& claimed) {
  if (&known == &claimed || known.kind == TypeKind::string || known.is_value_type()) {
    return known;
  }
  if (known.kind == TypeKind::vector) {
    const bool holds_references = claimed.kind == TypeKind::vector && known.target->is_reference() &&
                                  known.target->kind == TypeKind::object && claimed.target->is_reference();
    return holds_references ? types.vector_of(more_exact(types, *known.target, *claimed.target)) : known;
  }
  if (known.kind == TypeKind::array) {
    return claimed.kind == TypeKind::vector ? claimed : known;
  }
  if (claimed.kind == TypeKind::object && claimed.assembly == nullptr) {
    return known;
  }
  if (known.assembly == nullptr || types.derives_from(claimed, known)) {
    return claimed;
  }
  // As an interface has not.
  const FieldLayout* layout = types.layout_of(known);
  const bool has_fields = layout == nullptr || layout->size > types.pointer_size();
  return has_fields ? known : claimed;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

} // namespace r2rscope

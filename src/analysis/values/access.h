#pragma once

// Which part of an object, a struct or a type's statics some bytes are.

#include "analysis/values/value.h"

#include <array>
#include <cstdint>
#include <span>

namespace r2rscope {

struct FieldAccess {
  enum class Part : uint8_t {
    unknown,
    method_table,
    /// Of an array or a string.
    length,
    /// What the steps lead to. With none, all that a byref or a box holds.
    contents,
  };

  /// What the steps start from.
  Value address;
  /// A field, or null for an element.
  std::array<const TypeField*, 5> steps{};
  /// If the bytes go on past the last step's field: the last one that they reach.
  const TypeField* up_to = nullptr;
  /// Null unless the bytes are exactly one value.
  const Type* type = nullptr;
  /// Where the first step is to an element: the distance from one to the next, or 0, and its index if that is known.
  uint32_t element_size = 0;
  int32_t index = -1;
  uint8_t step_count = 0;
  Part part = Part::unknown;

  std::span<const TypeField* const> path() const { return std::span(steps).first(step_count); }
  /// The innermost, or null.
  const TypeField* field() const { return step_count > 0 ? steps.at(step_count - 1U) : nullptr; }

  /// A size of 0 asks for the largest part that starts at the address.
  void locate(TypeLoader& types, const Value& bytes, uint32_t size);
};

} // namespace r2rscope

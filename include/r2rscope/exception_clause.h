#pragma once

#include <cstdint>
#include <string_view>

namespace r2rscope {

/// Of IL or of native code, in the form that an image stores for the latter. Offsets count from the method's start.
struct ExceptionClause {
  static constexpr uint32_t filter = 0x01;
  static constexpr uint32_t finally = 0x02;
  static constexpr uint32_t fault = 0x04;
  /// Repeats an outer clause for a funclet that was moved out of its try; if that is empty, marks an inlined finally.
  static constexpr uint32_t duplicate = 0x08;
  static constexpr uint32_t catches_system_exception = 0x20;

  uint32_t flags = 0;
  uint32_t try_start = 0;
  uint32_t try_end = 0;
  uint32_t handler_start = 0;
  uint32_t handler_end = 0;
  /// The caught type's token, or where the filter starts.
  uint32_t type_or_filter = 0;

  bool has(uint32_t flag) const { return (flags & flag) != 0; }
  bool is_typed_catch() const { return !has(filter | finally | fault); }
  /// `catch`, `filter`, `finally` or `fault`.
  std::string_view kind() const {
    if (has(filter)) {
      return "filter";
    }
    if (has(finally)) {
      return "finally";
    }
    return has(fault) ? "fault" : "catch";
  }
};

} // namespace r2rscope

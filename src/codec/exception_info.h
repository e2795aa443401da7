#pragma once

// Exception clauses, and the table that finds a method's (readytorun.h; the flags are CORINFO_EH_CLAUSE_FLAGS).

#include "base/address_map.h"
#include "base/names.h"

#include <cstdint>
#include <string_view>

namespace r2rscope {

/// As stored. Offsets count from the method's start.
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
  std::string_view kind() const;
};

NameTable clause_flag_names();

/// An entry of the section: a method's entry point as stored, and where its clauses lie.
struct MethodClauses {
  Rva method{};
  RvaRange clauses;
};

size_t exception_entry_count(Bytes section);
MethodClauses read_exception_entry(Bytes section, size_t index);
/// Where the clauses of the method whose entry point is stored as `method` lie; empty if it has none.
RvaRange find_exception_clauses(Bytes section, Rva method);

} // namespace r2rscope

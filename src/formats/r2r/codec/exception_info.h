#pragma once

// Exception clauses, and the table that finds a method's (readytorun.h; the flags are CORINFO_EH_CLAUSE_FLAGS).

#include "base/address_map.h"
#include "base/names.h"

#include <r2rscope/exception_clause.h>

#include <cstdint>

namespace r2rscope {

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

#include "formats/r2r/codec/exception_info.h"

#include "base/search.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

struct StoredEntry {
  Rva method;
  Rva clauses;
};

} // namespace

NameTable clause_flag_names() {
  static constexpr auto names = std::to_array<NamedValue>({
      {ExceptionClause::filter, "Filter"},
      {ExceptionClause::finally, "Finally"},
      {ExceptionClause::fault, "Fault"},
      {ExceptionClause::duplicate, "Duplicate"},
      {0x10, "SameTry"},
      {ExceptionClause::catches_system_exception, "CatchesSystemException"},
  });
  return names;
}

size_t exception_entry_count(Bytes section) {
  // A last entry that belongs to no method marks where the clauses end.
  return std::max<size_t>(section.count<StoredEntry>(), 1) - 1;
}

MethodClauses read_exception_entry(Bytes section, size_t index) {
  const auto entry = section.element<StoredEntry>(index);
  const Rva end = section.element<StoredEntry>(index + 1).clauses;
  if (end < entry.clauses || (end - entry.clauses) % sizeof(ExceptionClause) != 0) {
    section.fail(index * sizeof entry, "does not give a whole number of clauses");
  }
  return {entry.method, {entry.clauses, end - entry.clauses}};
}

RvaRange find_exception_clauses(Bytes section, Rva method) {
  const size_t count = exception_entry_count(section);
  const auto method_of = [&](size_t index) { return section.element<StoredEntry>(index).method; };
  const size_t index = first_index_where(count, [&](size_t each) { return method_of(each) >= method; });
  return index < count && method_of(index) == method ? read_exception_entry(section, index).clauses : RvaRange{};
}

} // namespace r2rscope

// The objects whose addresses code holds. Only literals are read: a string whose text is in an assembly, and the object
// that `typeof` gives. Of any other, nothing is read but its type.
#pragma once

#include "sources/process/collected_body.h"
#include "sources/process/published_types.h"

#include <unordered_set>

namespace r2rscope {

/// Not shared between threads.
class HeapLiterals {
public:
  /// The arguments must outlive it.
  HeapLiterals(const Contract& runtime, PublishedTypes& types) : runtime_(runtime), types_(types) {}

  /// In C#'s notation. None if the object is something else.
  std::optional<Referent> string_at(uint64_t object);
  /// The handle of the type that it stands for. None if the object is something else.
  std::optional<uint64_t> type_at(uint64_t object);

private:
  bool is_literal(std::string_view utf16);

  const Contract& runtime_;
  PublishedTypes& types_;
  /// Views of the assemblies. Made on first use.
  std::unordered_set<std::string_view> literals_;
};

} // namespace r2rscope

#pragma once

// The request and the result that `methods`, `disasm`, `dump`, `cfg` and `symbolize` start from.

#include "analysis/search/find_methods.h"
#include "sources/input/input.h"

#include <functional>
#include <string>
#include <vector>

namespace r2rscope {

struct SelectionRequest {
  std::string input;
  OpenOptions open;
  /// Of a bundle, only these are read.
  std::vector<std::string> members;
  MethodQuery query;
  /// Runtime functions whose methods are selected too: by index, or by address if there is no such index.
  std::vector<uint32_t> functions;
  /// Whether no query means every method, and not none.
  bool selects_all = true;
  bool sorts_by_name = false;
  /// What answers the query, for a command that is about other methods than all that have code.
  std::function<std::vector<Method>(const CodeSource&, const MethodQuery&, Diagnostics&)> find = find_methods;
  unsigned jobs = 0;

  bool has_query() const { return !query.empty() || !functions.empty(); }
};

struct MethodSelection {
  struct OfImage {
    const CodeSource* image = nullptr;
    /// Its name in a bundle; empty if it is a file of its own.
    std::string_view member;
    std::vector<Method> methods;
  };

  /// At least one.
  std::vector<OfImage> images;
  /// Threads to use; 0 for all.
  unsigned jobs = 0;
};

struct SelectionResult {
  /// Those that the selection refers to.
  std::vector<OpenedSource> images;
  MethodSelection selection;
  /// The request's, with the addresses of its functions.
  MethodQuery query;

  bool is_empty() const;
  /// Assemblies that were needed but not found, and PDBs that were given but not used. Both are known only once the
  /// methods have been read.
  void report_references(Diagnostics& diagnostics) const;
};

/// Throws if the input holds no code that we can read.
SelectionResult select_methods(const SelectionRequest& request, Diagnostics& diagnostics);

} // namespace r2rscope

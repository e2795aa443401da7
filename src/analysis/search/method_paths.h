#pragma once

#include "analysis/search/name_pattern.h"
#include "model/method_namer.h"

#include <string>
#include <vector>

namespace r2rscope {

/// `Namespace.Type.Method`, without generics.
std::string plain_path_of(const Method& method, MethodNamer& namer);

/// Matches methods by their definitions, which is far cheaper than printing every instance's signature.
class PathMatcher {
public:
  PathMatcher(const Image& image, const NamePattern& pattern) : namer_(image), pattern_(pattern) {}

  bool matches(const Method& method);

private:
  std::vector<bool> matching_rows(const Assembly& assembly) const;

  MethodNamer namer_;
  const NamePattern& pattern_;
  /// By module and row.
  std::vector<std::vector<bool>> candidates_;
};

} // namespace r2rscope

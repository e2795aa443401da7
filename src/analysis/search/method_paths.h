#pragma once

#include "analysis/search/name_pattern.h"
#include "model/method_reader.h"

#include <string>
#include <vector>

namespace r2rscope {

/// The assembly whose metadata names the method. Null if that is missing, or if the name is stored with the code: then
/// what matches does not depend on which assemblies are at hand.
const Assembly* naming_assembly(const CodeSource& image, const Method& method);

/// `Namespace.Type.Method`, without generics.
std::string plain_path_of(const CodeSource& image, const Method& method, MethodReader& reader);

/// Matches methods by their definitions, which is far cheaper than printing every instance's signature.
class PathMatcher {
public:
  PathMatcher(const CodeSource& image, const NamePattern& pattern) : image_(image), reader_(image), pattern_(pattern) {}

  bool matches(const Method& method);

private:
  std::vector<bool> matching_rows(const Assembly& assembly) const;

  const CodeSource& image_;
  MethodReader reader_;
  const NamePattern& pattern_;
  /// By module and row.
  std::vector<std::vector<bool>> candidates_;
};

} // namespace r2rscope

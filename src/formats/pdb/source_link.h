#pragma once

// Source Link maps the paths in a PDB to URLs: {"documents": {"/src/*": "https://host/commit/*"}}.

#include "base/bytes.h"

#include <map>
#include <string>
#include <string_view>

namespace r2rscope {

class SourceLink {
public:
  /// Maps nothing if `json` is empty. If it is damaged, each look-up says so.
  explicit SourceLink(Bytes json);

  /// By the longest key that fits, in any letter case; empty if none does. Not escaped.
  std::string url_of(std::string_view path) const;

private:
  /// By key in lower case.
  std::map<std::string, std::string> urls_;
  std::string damage_;
};

} // namespace r2rscope

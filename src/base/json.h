#pragma once

// What r2rscope needs of a JSON library, which only json.cpp includes.

#include "base/text.h"

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace r2rscope {

/// With its quotes.
void append_json_string(Text& out, std::string_view text);

struct JsonStrings {
  std::vector<std::pair<std::string, std::string>> members;
  /// Empty if the text is JSON.
  std::string error;
  size_t error_offset = 0;
};

/// The members that are strings, of the object `name` in the outermost one. Comments and trailing commas are allowed.
JsonStrings read_json_strings(std::string_view text, std::string_view name);

/// The strings and whole numbers in nested objects and arrays, by paths such as `types.Object.Size[0]`. Those whose
/// paths are very long are left out. None if the text is not JSON.
std::map<std::string, std::string> read_json_leaves(std::string_view text);

} // namespace r2rscope

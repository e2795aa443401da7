#pragma once

// Paths are UTF-8 wherever they are shown, stored or compared as text.

#include <filesystem>
#include <string>

namespace r2rscope {

/// Not escaped.
inline std::string text_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

} // namespace r2rscope

#include "output/markdown.h"

#include "base/escape.h"

#include <algorithm>
#include <string>

namespace r2rscope {

Text& operator<<(Text& out, MarkdownCell cell) {
  const std::string text = concat(Escaped{cell.text});
  size_t longest_run = 0;
  for (size_t run = 0; const char character : text) {
    run = character == '`' ? run + 1 : 0;
    longest_run = std::max(longest_run, run);
  }
  // A span ends at a run of backticks as long as the one that opened it, and drops one space from each end.
  const std::string fence(longest_run + 1, '`');
  const std::string_view space = longest_run > 0 || text.empty() ? " " : "";
  out << fence << space;
  for (const char character : text) {
    out << (character == '|' ? "\\" : "") << character;
  }
  return out << space << fence;
}

} // namespace r2rscope

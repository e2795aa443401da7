#pragma once

// GitHub's Markdown, which GitLab and Azure DevOps read alike.

#include "base/text.h"

#include <string_view>

namespace r2rscope {

/// Text from an input as a code span in a table's cell, where it can be no link, mention, tag or further cell. It need
/// not be Escaped.
struct MarkdownCell {
  std::string_view text;
};

Text& operator<<(Text& out, MarkdownCell cell);

} // namespace r2rscope

#pragma once

// What every HTML page shares. A page is one file, and its policy lets it load nothing and run only its own scripts.

#include "base/output.h"
#include "base/text.h"

#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// Text from an input, as the contents of an element or of a quoted attribute. It need not be Escaped.
struct HtmlText {
  std::string_view text;
};

Text& operator<<(Text& out, HtmlText text);

/// All but the title is trusted. Styles and scripts are files of pages/, built in by cmake/Embedded.cmake.
struct HtmlPage {
  std::string title;
  /// They follow pages/page.css.
  std::vector<std::string_view> styles;
  /// They run in order after pages/page.js, once the body is there. Attributes such as `onclick` do not run.
  std::vector<std::string_view> scripts;
};

/// For a page whose body the caller prints between these two.
void print_page_start(Text& out, const HtmlPage& page);
void print_page_end(Text& out, const HtmlPage& page);

/// A page that its scripts build from data: what is written here is a JSON document, which `pageData()` returns.
class PageOutput final : public Output {
public:
  /// Writes the start of the page. Both must outlive it.
  PageOutput(Output& output, const HtmlPage& page);

  void write(std::string_view json) override;
  /// Writes the end of the page.
  void finish();

private:
  Output& output_;
  const HtmlPage& page_;
  Text buffer_;
};

} // namespace r2rscope

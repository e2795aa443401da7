#pragma once

#include "output/html_page.h"
#include "output/sink.h"
#include "report/diff/view.h"

namespace r2rscope {

/// For JSON. Every difference is there, whatever `top` is, and listings are whole.
void describe_diff(Sink& sink, const DiffView& view);

HtmlPage diff_page(std::string title);
/// Private to pages/diff.js.
void describe_diff_page(Sink& sink, const DiffView& view);

/// The summary, and then the listings as a unified diff.
void print_diff_text(Sink& sink, const DiffView& view, bool color);

/// The same for a pull request. Rankings are cut short, and listings left out, to keep it near `size_limit` bytes.
void print_diff_markdown(Sink& sink, const DiffView& view, size_t size_limit);

} // namespace r2rscope

#pragma once

// The treemap, which pages/treemap.js draws. A browser unpacks names and listings only when it shows them: CoreLib's
// listings alone are 77 MB.

#include "analysis/size/measure_sizes.h"
#include "base/diagnostics.h"
#include "model/code_source.h"
#include "output/html_page.h"
#include "output/sink.h"

#include <string>

namespace r2rscope {

HtmlPage size_page(std::string title);

/// Opens the list that the listings of each image go in.
Sink::Scope begin_packed_listings(Sink& sink);
/// Of all its methods, in order. Images must come in the order that they were added to the tree.
void describe_packed_listings(Sink& sink, const CodeSource& image, unsigned jobs, Diagnostics& diagnostics);

void describe_packed_groups(Sink& sink, const SizeResult& result, bool has_listings, unsigned jobs);

} // namespace r2rscope

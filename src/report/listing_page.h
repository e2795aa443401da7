#pragma once

// The page of `disasm --format html`. Its data is private to pages/listing.js, which says what a row holds.

#include "output/html_page.h"
#include "report/method_reports.h"

namespace r2rscope {

HtmlPage listing_page();

void describe_listing_page(Sink& sink, const MethodSelection& selection, const ListingOptions& options,
                           const SinkOptions& view, Diagnostics& diagnostics);

} // namespace r2rscope

#pragma once

#include "analysis/listing/listing.h"
#include "output/sink.h"

namespace r2rscope {

void print_listing(Text& out, const Listing& listing, std::string_view member, const SinkOptions& options);

/// One line as `--naked` has it, without a line break.
void print_naked_line(Text& out, const Listing& listing, const Line& line);

} // namespace r2rscope

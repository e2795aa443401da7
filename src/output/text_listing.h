#pragma once

#include "analysis/listing/listing.h"
#include "output/sink.h"

namespace r2rscope {

void print_listing(Text& out, const Listing& listing, std::string_view member, const SinkOptions& options);

} // namespace r2rscope

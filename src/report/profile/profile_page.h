#pragma once

// The page of `profile --format html`. Its data is private to pages/profile.js.

#include "analysis/listing/listing.h"
#include "analysis/profile/profile.h"
#include "output/html_page.h"
#include "output/sink.h"

#include <string>

namespace r2rscope {

HtmlPage profile_page(std::string title);

/// With the listing of each body that is on some stack.
void describe_profile_page(Sink& sink, const Profile& profile, const ListingOptions& options, unsigned jobs,
                           Diagnostics& diagnostics);

} // namespace r2rscope

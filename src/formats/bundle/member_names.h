#pragma once

#include "formats/bundle/bundle.h"

#include <vector>

namespace r2rscope {

/// The members that people mean by a name, with or without `.dll` and in any letter case: those with that whole path,
/// or else those whose paths end with it.
std::vector<const BundleMember*> members_named(const BundleManifest& manifest, std::string_view typed);

} // namespace r2rscope

#pragma once

#include "formats/bundle/bundle.h"

#include <span>
#include <string>
#include <vector>

namespace r2rscope {

/// The members that people mean by these names, with or without `.dll` and in any letter case, in the manifest's order.
/// Throws if a name is none of them.
std::vector<const BundleMember*> named_members(const BundleManifest& manifest, std::span<const std::string> names);

} // namespace r2rscope

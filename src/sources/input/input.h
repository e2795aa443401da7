#pragma once

#include "base/diagnostics.h"
#include "sources/r2r/image.h"

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {

/// An image, and its name in the bundle that it came from; empty if it is a file of its own.
struct InputImage {
  std::string member;
  std::unique_ptr<const Image> image;
};

/// The one image that a file is, or those of a single-file bundle. Throws if there are none.
/// `members` names those of a bundle to take, with or without `.dll` and in any letter case; empty takes all.
std::vector<InputImage> open_input(const InputFile& file, OpenOptions options, std::span<const std::string> members,
                                   Diagnostics& diagnostics);

} // namespace r2rscope

#pragma once

#include "base/diagnostics.h"
#include "model/code_source.h"

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {

/// Throws if the file is not a source that we can read. Damage that leaves some of it readable is a diagnostic.
std::unique_ptr<const CodeSource> open_source(const InputFile& file, const OpenOptions& options,
                                              Diagnostics& diagnostics);

/// An IL-only assembly as a source with no code, so that its methods are read as any others are.
std::unique_ptr<const CodeSource> open_il_only(const InputFile& file, const OpenOptions& options,
                                               Diagnostics& diagnostics);

/// An image, and its name in the bundle, archive or folder that it came from; empty if it is a file of its own.
struct OpenedSource {
  std::string member;
  std::unique_ptr<const CodeSource> image;
};

/// The one image that a file is, or those of a single-file bundle or an archive. Throws if there are none.
/// `members` names those to take, with or without `.dll` and in any letter case; empty takes all.
std::vector<OpenedSource> open_input(const InputFile& file, OpenOptions options, std::span<const std::string> members,
                                     Diagnostics& diagnostics);

} // namespace r2rscope

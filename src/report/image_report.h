#pragma once

// What a file is, and what went wrong in reading it.

#include "base/diagnostics.h"
#include "image/identity.h"
#include "image/image.h"
#include "output/sink.h"

#include <filesystem>
#include <span>

namespace r2rscope {

/// Opens the list of files. Brief, text gives each a row.
Sink::Scope begin_files(Sink& sink, bool brief);
void describe_file(Sink& sink, const std::filesystem::path& path, const Identity& identity, Diagnostics& diagnostics);

/// The `image` member of a document. Text shows it only if `visible`.
void describe_image(Sink& sink, const Image& image, bool visible, Diagnostics& diagnostics);

/// The `diagnostics` member of a document. Text leaves them to standard error.
void describe_diagnostics(Sink& sink, std::span<const Diagnostic> diagnostics);

} // namespace r2rscope

#pragma once

// What a file is, and what went wrong in reading it.

#include "base/diagnostics.h"

#include "output/sink.h"
#include "sources/input/given_files.h"

#include <filesystem>
#include <span>

namespace r2rscope {

/// Opens the list of files. Brief, text gives each a row.
Sink::Scope begin_files(Sink& sink, bool brief);
/// Says what a file is. The members of a bundle, or of an archive that was named, follow it, as files of their own.
void describe_file(Sink& sink, const GivenFile& given, Diagnostics& diagnostics);

/// The `image` of a document, which for a bundle is its first, and a bundle's `members`. Text shows them only if
/// `visible`.
void describe_images(Sink& sink, std::span<const OpenedSource> images, bool visible, Diagnostics& diagnostics);

/// The `diagnostics` member of a document. Text leaves them to standard error.
void describe_diagnostics(Sink& sink, std::span<const Diagnostic> diagnostics);

} // namespace r2rscope

#pragma once

// The image-wide tables.

#include "base/diagnostics.h"
#include "model/code_source.h"
#include "output/sink.h"
#include "report/method_reports.h"

#include <span>
#include <string>
#include <string_view>

namespace r2rscope {

/// The short names that `dump_sections` takes, for help texts.
std::string section_aliases();

/// The `sections` member of a document. Each of `wanted` is `all`, a section's number, its name or a short name.
/// Throws for one that is none of these.
void dump_sections(Sink& sink, const MethodSelection& selection, std::span<const std::string> wanted, bool raw,
                   Diagnostics& diagnostics);

/// The `ranges` member: those bytes of each image.
void dump_bytes(Sink& sink, const MethodSelection& selection, std::span<const RvaRange> ranges,
                Diagnostics& diagnostics);

} // namespace r2rscope

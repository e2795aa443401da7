#pragma once

// The ELF and DWARF file that tells native tools what a source's code is. Its addresses are an image's RVAs, or
// those that a capture's code had in its process.

#include "base/diagnostics.h"
#include "base/output.h"
#include "export/code_runs.h"
#include "export/il_listing.h"
#include "model/code_source.h"

#include <array>
#include <cstdint>
#include <optional>

namespace r2rscope {

using BuildId = std::array<uint8_t, 20>;

/// Depends on the source's bytes alone, and for a capture on where its unwind tables are mapped.
BuildId build_id(const CodeSource& image, std::optional<uint64_t> tables = std::nullopt);

/// Compilers put all code in one section of the file. Empty if there is no code.
AddressMap::Segment find_code_segment(const CodeSource& image);

struct CompanionOptions {
  /// An object file for a linker, in place of the twin of the image that profilers and debuggers need.
  bool relocatable = false;
  uint8_t dwarf_version = 5;
  bool dwarf64 = false;
  /// What lines refer to where there is no PDB. Without one, such code has no lines.
  const IlListing* listing = nullptr;
  /// If set, the listing is written here.
  Output* listing_output = nullptr;
  /// 0 means one for each processor.
  unsigned jobs = 0;
  /// Parameters, locals and their types, which only debuggers read.
  bool variables = true;
  /// A symbol for each of an image's import cells, with which objdump names the targets of calls.
  bool cells = false;
  /// For a capture.
  ProcessPlacement placement;
};

/// A method that is damaged gets what could be read of it, and a diagnostic. Throws if the target is not one that we
/// can export for.
void write_companion(Output& out, const CodeSource& image, const CompanionOptions& options, Diagnostics& diagnostics);

/// Also writes `options.listing`, unless it is empty, to that file. Throws if one is there that is no listing.
void write_companion(Output& out, const std::filesystem::path& listing_file, const CodeSource& image,
                     CompanionOptions options, Diagnostics& diagnostics);

} // namespace r2rscope

#pragma once

// The ELF and DWARF file that tells native tools what an image's code is. Its addresses are the image's RVAs.

#include "base/diagnostics.h"
#include "base/output.h"
#include "export/il_listing.h"
#include "model/code_source.h"

#include <array>
#include <cstdint>

namespace r2rscope {

using BuildId = std::array<uint8_t, 20>;

/// Depends on the image's bytes alone.
BuildId build_id(const CodeSource& image);

/// Throws for a JIT capture.
void require_precompiled(const CodeSource& image);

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
};

/// A method that is damaged gets what could be read of it, and a diagnostic. Throws if the target is not one that we
/// can export for.
void write_companion(Output& out, const CodeSource& image, const CompanionOptions& options, Diagnostics& diagnostics);

/// Also writes `options.listing`, unless it is empty, to that file. Throws if one is there that is no listing.
void write_companion(Output& out, const std::filesystem::path& listing_file, const CodeSource& image,
                     CompanionOptions options, Diagnostics& diagnostics);

} // namespace r2rscope

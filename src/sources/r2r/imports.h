#pragma once

// The cells through which precompiled code reaches everything that is only known at run time.

#include "base/diagnostics.h"
#include "base/lazy.h"
#include "formats/metadata/assembly.h"
#include "formats/r2r/codec/entry_point.h"
#include "formats/r2r/codec/fixup.h"
#include "sources/r2r/image_header.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

struct ImportSection {
  ImportSectionEntry stored;
  uint32_t cell_size = 0;
  uint32_t cell_count = 0;
};

class Imports {
public:
  /// The header and the assemblies must outlive it.
  Imports(const ImageHeader& header, const AssemblySet& assemblies, Diagnostics& diagnostics);

  const std::vector<ImportSection>& sections() const { return sections_; }
  /// The cell that starts at `rva`.
  std::optional<CellIndex> find(Rva rva) const;

  /// These throw if there is no such cell.
  const ImportSection& require(CellIndex cell) const;
  Rva address(CellIndex cell) const;
  Bytes signature(CellIndex cell) const;
  Fixup fixup(CellIndex cell) const;
  /// A cell of the section of IL body checks, by which inlining tables name methods outside the version bubble.
  Fixup il_body_check(uint32_t cell) const;

  /// Made once and kept. A cell that cannot be read gets its index for a name, and a diagnostic.
  std::string_view name(CellIndex cell, Diagnostics& diagnostics) const;

private:
  struct KeptName {
    std::string text;
    std::optional<Diagnostic> failure;
  };

  KeptName make_name(CellIndex cell) const;

  const ImageHeader& header_;
  const AssemblySet& assemblies_;
  std::vector<ImportSection> sections_;
  std::vector<std::vector<Lazy<KeptName>>> names_;
};

} // namespace r2rscope

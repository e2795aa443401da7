#pragma once

// What the parts of the exporter share.

#include "arch/native_abi.h"
#include "export/code_runs.h"
#include "export/il_listing.h"
#include "formats/dwarf/buffer.h"
#include "model/code_source.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

struct ExportContext {
  const CodeSource& image;
  const NativeAbi& abi;
  dwarf::Encoding encoding;
  const IlListing* listing = nullptr;
  /// The part of the image that holds its code.
  AddressMap::Segment text;
  bool relocatable = false;
  bool prints_listing = false;
  bool has_variables = true;
  bool names_cells = false;
  /// A capture has these in place of `text`.
  const CodeRuns* runs = nullptr;
  /// Where a capture's unwind tables are mapped, if they are.
  std::optional<uint64_t> tables;

  /// A process has no room that is sure to be free, and debuggers need none for .debug_frame.
  dwarf::Section frame_section() const {
    return runs == nullptr || tables ? dwarf::Section::eh_frame : dwarf::Section::frame;
  }

  /// In an object file, addresses count from the only symbol: the start of `text`.
  dwarf::Address address(Rva rva) const {
    if (runs != nullptr) {
      return {runs->address_of(rva)};
    }
    return relocatable ? dwarf::Address{rva - text.range.rva, 0} : dwarf::Address{raw(rva)};
  }
};

/// All that is written for some of the code. Offsets count from the unit's own parts of their sections.
struct UnitOutput {
  struct Symbol {
    RvaRange code;
    /// In `names`.
    uint64_t name = 0;
  };

  dwarf::Sections sections;
  std::vector<Symbol> symbols;
  /// Import cells, of which only the starts count.
  std::vector<Symbol> cells;
  dwarf::Buffer names;
  std::vector<dwarf::SearchEntry> frames;
  /// The runtime functions that it covers.
  std::vector<uint32_t> functions;
  /// Its methods' part of the IL listing.
  Text listing;

  /// Keeps the memory.
  void clear() {
    sections.clear();
    symbols.clear();
    cells.clear();
    names.clear();
    frames.clear();
    functions.clear();
    listing.clear();
  }
};

} // namespace r2rscope

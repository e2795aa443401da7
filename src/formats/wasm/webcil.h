#pragma once

// Webcil: the sections of a PE file under a header of their own, alone or as a data segment of a WebAssembly module
// (the runtime's docs/design/mono/webcil.md).

#include "base/address_map.h"

#include <optional>
#include <vector>

namespace r2rscope {

/// A module's code is in no memory and has no address. We give it this one plus its offset in the file, which is what
/// browsers and llvm-objdump show.
constexpr Rva wasm_file_rva{0x4000'0000};

struct Webcil {
  /// None if the file is neither. Throws if it is damaged.
  static std::optional<Webcil> find(Bytes file);

  Bytes payload;
  /// With the table of sections.
  Bytes headers;
  RvaRange cli;
  RvaRange debug;
  /// The sections, in order. After them comes the module, if there is one, up to the end of its code.
  std::vector<AddressMap::Segment> segments;
  /// Empty if it has none.
  Bytes relocations;
};

} // namespace r2rscope

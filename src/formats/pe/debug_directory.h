#pragma once

// The entries of the debug directory that .NET's compilers write (PE-COFF.md in the runtime's design documents).

#include "formats/pe/pe_file.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace r2rscope {

/// A GUID and a time stamp, which an assembly and its portable PDB both hold.
using PdbId = std::array<uint8_t, 20>;

struct PdbReference {
  PdbId id{};
  /// Where the compiler wrote it. Not escaped.
  std::string_view path;
};

/// Ties an image to its `.ni.r2rmap` file.
struct PerfMapEntry {
  std::array<uint8_t, 16> signature{};
  uint32_t version = 0;
  /// Not escaped.
  std::string_view file_name;
};

/// Refers to the file's bytes.
struct DebugDirectory {
  std::optional<PdbReference> portable_pdb;
  /// Of the IL, or of the native code (`.ni.pdb`); the last, if there are both.
  std::optional<PdbReference> windows_pdb;
  /// `MPDB`, the unpacked size, then raw deflate data. Empty if there is none.
  Bytes embedded_pdb;
  std::optional<PerfMapEntry> perf_map;
  /// Where the data of each entry lies, whatever its kind.
  std::vector<RvaRange> contents;

  static DebugDirectory read(const PeFile& pe);
};

} // namespace r2rscope

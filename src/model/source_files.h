#pragma once

// The text of a PDB's documents. A PDB can name any path, so a file is used only if it has the recorded checksum:
// whoever made the PDB had that text already.

#include "base/diagnostics.h"
#include "formats/pdb/portable_pdb.h"

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace r2rscope {

/// Where a source tree is now.
struct SourceMapping {
  /// How its paths start in the PDB. If empty, every ending of a path is tried under `folder`.
  std::string prefix;
  std::filesystem::path folder;
};

class SourceText {
public:
  /// UTF-8, whose lines end as C# allows.
  explicit SourceText(std::string text);

  size_t size() const { return text_.size(); }
  /// Counted from 1. Not escaped. None past the end, where a `#line` directive can point.
  std::optional<std::string_view> line(uint32_t number) const;

private:
  std::string text_;
  std::vector<TextSpan> lines_;
};

/// Not shared between threads.
class SourceFiles {
public:
  explicit SourceFiles(std::vector<SourceMapping> mappings) : mappings_(std::move(mappings)) {}

  /// Lasts until the next call. Null, with a diagnostic each time, if it cannot be had.
  const SourceText* find(const PortablePdb& pdb, const Document& document, Diagnostics& diagnostics);

private:
  struct Entry {
    std::optional<SourceText> text;
    Diagnostic failure;
  };

  std::string read(const PortablePdb& pdb, const Document& document) const;
  std::vector<std::filesystem::path> candidates(const Document& document) const;

  std::vector<SourceMapping> mappings_;
  std::unordered_map<const Document*, Entry> entries_;
  size_t bytes_kept_ = 0;
};

} // namespace r2rscope

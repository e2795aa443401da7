#pragma once

#include "export/companion.h"
#include "os/output_file.h"

#include <filesystem>
#include <set>

namespace r2rscope {

struct ExportOptions {
  enum class Kind : uint8_t { companion, perf_map };

  Kind kind = Kind::companion;
  CompanionOptions companion;
  /// Without a PDB, a companion's lines refer to NAME.il, which is written beside it.
  bool writes_listing = true;
};

/// Writes the files for one image at a time, each whole or not at all, and no file twice.
class SourceExporter {
public:
  explicit SourceExporter(const ExportOptions& options) : options_(options) {}

  void write(const CodeSource& image, const std::filesystem::path& path, WriteGuard guard, Diagnostics& diagnostics);

private:
  void export_companion(const CodeSource& image, const std::filesystem::path& path, OutputFile& output,
                        Diagnostics& diagnostics);
  /// Returns the path, if it is free to write.
  std::filesystem::path claim(const std::filesystem::path& path);

  ExportOptions options_;
  std::set<std::filesystem::path> outputs_;
};

} // namespace r2rscope

#pragma once

#include "base/diagnostics.h"
#include "model/code_source.h"
#include "model/size/ledger.h"

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {

struct MeasureOptions {
  OpenOptions open;
  /// Of a bundle or an archive, only these are measured, as they are when unpacked.
  std::vector<std::string> members;
  bool tracks_owners = false;
  unsigned jobs = 0;
};

/// Where the bytes of a file went. Each member of a bundle or an archive is a file, and so is what that has besides.
struct FileSizes {
  std::filesystem::path path;
  /// Its name in a bundle; empty if it is a file of its own. Not escaped.
  std::string_view member;
  /// The assembly that it is; empty for a composite, a capture, or a file that is none. Not escaped.
  std::string_view assembly;
  /// For a component, the file name of the composite that holds its code. Not escaped.
  std::string_view composite;
  PartSizes parts;
  /// What it takes up in an archive. That of a bundle there includes its members, which have 0.
  std::optional<uint64_t> packed_size;
  /// Those of an image start with its methods, in their order. What they do not have belongs to the file as a whole.
  std::span<const SizeOwner> owners;
  /// Null without native code.
  const CodeSource* image = nullptr;
  /// Names the owners.
  const AssemblySet* assemblies = nullptr;
};

/// What it is given lasts only for the call.
using FileSizesVisitor = std::function<void(const FileSizes&, Diagnostics&)>;

/// Throws for a file that holds nothing of .NET's, unless it was only `found` in a folder: then it is `Part::other`.
void measure_file(const InputFile& file, bool found, const MeasureOptions& options, Diagnostics& diagnostics,
                  const FileSizesVisitor& visit);

} // namespace r2rscope

#pragma once

// What a file is, from its headers alone.

#include "base/diagnostics.h"
#include "formats/bundle/bundle.h"
#include "model/originals.h"
#include "sources/r2r/image_header.h"

#include <cstdint>
#include <optional>
#include <string_view>

namespace r2rscope {

enum class FileKind : uint8_t {
  ready_to_run,
  capture,
  il_only,
  reference_assembly,
  ngen,
  bundle,
  /// Zip, under any of its names.
  archive,
  /// The assemblies of an Android app.
  assembly_store,
  /// The native program that starts a .NET app.
  app_host,
  native_aot,
  mibc,
  /// Portable or not.
  pdb,

  /// Machine code that is not .NET's, or, with IL beside it, C++/CLI.
  native,
  other,
  /// For callers to record that `identify` threw.
  unreadable,
};

/// The stable name of a kind, as it appears in JSON.
std::string_view file_kind_code(FileKind kind);

struct Identity {
  FileKind kind = FileKind::other;
  /// Reads on from "this file is".
  std::string_view description;
  /// What to do about its not being an image that we read, if there is anything.
  std::string_view advice;
  /// For a ReadyToRun image.
  std::optional<ImageHeader> header;
  std::optional<BundleManifest> bundle;

  /// A component's code is in its composite.
  bool is_component() const { return header && header->table.find(SectionId::owner_composite); }
  bool has_members() const { return kind == FileKind::bundle || kind == FileKind::archive; }
  bool is_source() const { return kind == FileKind::ready_to_run || kind == FileKind::capture; }
  bool has_own_code() const { return is_source() && !is_component(); }
};

/// Throws if the headers are damaged. Reports a file that is cut short, and a version that we do not know.
Identity identify(Bytes file, Diagnostics& diagnostics);

/// Of an assembly, precompiled or not.
IlFile read_il_file(Bytes file);

} // namespace r2rscope

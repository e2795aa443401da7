#pragma once

// What a source's code was made from: the IL and the PDB of each of its modules. In a composite or a version bubble,
// those belong to the module's own file.

#include "base/diagnostics.h"
#include "base/lazy.h"
#include "formats/metadata/il_body.h"
#include "formats/pdb/portable_pdb.h"
#include "model/method.h"
#include "model/modules.h"
#include "os/input_file.h"

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace r2rscope {

struct PdbOptions {
  bool enabled = true;
  /// PDBs, and folders in which to look for them.
  std::vector<std::filesystem::path> paths;
};

/// Whether a MethodDef's IL is that of its async variant alone.
bool is_runtime_async(const Assembly& assembly, Token method);

/// A file that holds an assembly's IL.
struct IlFile {
  AddressMap addresses;
  /// The compiler replaced bodies with stubs.
  bool has_stubs = false;
};

using IlFileReader = IlFile (*)(Bytes file);

/// Safe to share between threads. Nothing is looked for until it is asked for.
class Originals {
public:
  /// The file and the modules must outlive it.
  Originals(const InputFile& file, const Modules& modules, IlFileReader read_il_file, const PdbOptions& options,
            Diagnostics& diagnostics);

  /// One that was given, or else embedded, or else beside the assembly. Null if none has the module's id.
  const PortablePdb* pdb(ModuleIndex module) const;
  /// Left empty if there is no PDB, or the code was not compiled from IL that the assembly holds.
  void read_source(const Method& method, MethodSource& source) const;

  /// The compiler replaced the body of this MethodDef with a stub. It keeps those that the runtime may need.
  bool is_stripped(ModuleIndex module, Token method) const;
  /// The IL that a method's code was compiled from. There is none for a stub that the compiler made up, nor if the
  /// assembly is missing or the body was stripped.
  std::optional<IlBody> il(const Method& method) const;
  /// The body that the assembly holds for a MethodDef, whatever the compiler made of it.
  std::optional<IlBody> stored_il(ModuleIndex module, Token method) const;
  /// Whether the code was compiled from the IL that is stored for the method's token.
  bool has_own_il(const Method& method) const;

  /// Adds a diagnostic for each PDB that was given or found and could not be used.
  void report_unused(Diagnostics& diagnostics) const { report_unused(std::array{this}, diagnostics); }
  /// For images that were opened with the same options: a PDB that was given need fit only one of them.
  static void report_unused(std::span<const Originals* const> images, Diagnostics& diagnostics);

private:
  struct FoundPdb {
    std::shared_ptr<const PortablePdb> pdb;
    std::optional<Diagnostic> failure;
  };

  const InputFile& file_of(ModuleIndex module) const;
  const IlFile& il_file(ModuleIndex module) const;
  std::optional<IlBody> body_or_stub(ModuleIndex module, Token method) const;

  bool has_use_for(const PdbId& id) const;
  FoundPdb find_pdb(ModuleIndex module) const;
  FoundPdb search_folders(const InputFile& assembly, const DebugDirectory& directory) const;

  const InputFile& file_;
  IlFileReader read_il_file_;
  const Modules& modules_;
  bool reads_pdbs_;
  std::vector<std::shared_ptr<const PortablePdb>> given_;
  std::vector<std::filesystem::path> folders_;
  /// By module.
  std::vector<Lazy<IlFile>> il_files_;
  std::vector<Lazy<FoundPdb>> pdbs_;
};

} // namespace r2rscope

#pragma once

#include "base/diagnostics.h"
#include "base/lazy.h"
#include "model/file_finder.h"
#include "model/function_table.h"
#include "model/method_table.h"
#include "model/modules.h"
#include "model/originals.h"
#include "os/input_file.h"
#include "sources/r2r/copied_fields.h"
#include "sources/r2r/field_data.h"
#include "sources/r2r/image_header.h"
#include "sources/r2r/imports.h"
#include "sources/r2r/inlinees.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

namespace r2rscope {

struct OpenOptions {
  /// Files and folders in which to look for the assemblies that an image needs for names.
  std::vector<std::filesystem::path> references;
  PdbOptions pdbs;
  /// The single-file bundle that the image is a member of, if any.
  std::shared_ptr<const Bundle> bundle;
};

/// A ReadyToRun image or a JIT capture, read-only and safe to share between threads. Method bodies, names and other
/// assemblies are read only when asked for.
class Image {
public:
  /// Throws if the file is not an image that we can read. Damage that leaves some of it readable is a diagnostic.
  /// A component stands for its part of the composite that holds its code.
  static std::unique_ptr<const Image> open(const InputFile& file, const OpenOptions& options, Diagnostics& diagnostics);

  Image(InputFile file, ImageHeader header, const OpenOptions& options, Diagnostics& diagnostics);

  const InputFile& file() const { return file_; }
  const ImageHeader& header() const { return header_; }
  /// Null unless this is a JIT capture.
  const CapturedCode* capture() const { return header_.capture.get(); }
  const AddressMap& addresses() const { return header_.addresses; }
  const Target& target() const { return header_.target; }
  const Architecture& architecture() const { return *header_.target.architecture; }
  const Modules& modules() const { return modules_; }
  const Imports& imports() const { return imports_; }
  const FunctionTable& functions() const { return functions_; }
  const MethodTable& methods() const { return methods_; }
  const Originals& originals() const { return originals_; }
  const std::vector<FieldData>& field_data() const;
  const Inlinees& inlinees() const;
  /// An address of up to 32 bits is an RVA. A capture also knows where its code was in the process.
  std::optional<Rva> rva_of(uint64_t address) const;
  /// The constants that start where code takes an address; empty if nothing tells where they end.
  Bytes constants_at(Rva rva) const;

  /// False for the other assemblies of a composite that was opened through one of its components.
  bool is_chosen(ModuleIndex module) const { return chosen_component_.value_or(module) == module; }

private:
  InputFile file_;
  ImageHeader header_;
  FileFinder finder_;
  Modules modules_;
  Imports imports_;
  FunctionTable functions_;
  MethodTable methods_;
  Originals originals_;
  Lazy<std::vector<FieldData>> field_data_;
  Lazy<CopiedFields> copied_fields_;
  Lazy<Inlinees> inlinees_;
  std::optional<ModuleIndex> chosen_component_;
};

} // namespace r2rscope

#pragma once

#include "base/diagnostics.h"
#include "base/lazy.h"
#include "model/code_source.h"
#include "sources/r2r/copied_fields.h"
#include "sources/r2r/field_data.h"
#include "sources/r2r/image_header.h"
#include "sources/r2r/image_modules.h"
#include "sources/r2r/imports.h"
#include "sources/r2r/inlinees.h"

#include <memory>
#include <optional>
#include <vector>

namespace r2rscope {

/// A ReadyToRun image. What only images have is here, for `dump`, `verify`, `export` and `methods --missing`.
class R2rImage final : public CodeSource {
public:
  /// Throws if the file is not an image that we can read. Damage that leaves some of it readable is a diagnostic.
  /// A component stands for its part of the composite that holds its code.
  static std::unique_ptr<const R2rImage> open(const InputFile& file, const OpenOptions& options,
                                              Diagnostics& diagnostics);

  R2rImage(const InputFile& file, const ImageHeader& header, const OpenOptions& options, Diagnostics& diagnostics)
      : R2rImage(file, header, ImageModules::read(header, diagnostics), options, diagnostics) {}

  const ImageHeader& header() const { return header_; }
  const std::vector<Component>& components() const { return components_; }
  const Imports& imports() const { return imports_; }
  const std::vector<FieldData>& field_data() const;
  const Inlinees& inlinees() const;
  /// Reads a method signature of the kind that keys the instance and PGO tables.
  MemberReference read_key(ByteReader& reader, TypeStore& types) const;

  const SourceTraits& traits() const override;
  std::unique_ptr<BodyDecoder> make_decoder() const override;
  std::unique_ptr<References> make_references() const override;
  void claim_bytes(Ledger& ledger, unsigned jobs, Diagnostics& diagnostics) const override;
  Bytes constants_at(Rva rva) const override;
  MemberReference instance_of(const Method& method, TypeStore& types) const override;
  /// False for the other assemblies of a composite that was opened through one of its components.
  bool is_chosen(ModuleIndex module) const override { return chosen_component_.value_or(module) == module; }
  /// The assemblies that the manifest lists, in its order.
  std::vector<ModuleIndex> required_builds() const override;
  std::vector<ImportThunk> thunks(Diagnostics& diagnostics) const override;
  std::vector<ProfileCount> profile_of(const Method& method) const override;
  void visit_unplaced_inlinees(const Method& method, Diagnostics& diagnostics,
                               const std::function<void(const Name&)>& visit) const override;

private:
  R2rImage(const InputFile& file, const ImageHeader& header, ImageModules modules, const OpenOptions& options,
           Diagnostics& diagnostics);

  ImageHeader header_;
  std::vector<Component> components_;
  size_t first_manifest_reference_;
  std::optional<ModuleIndex> core_library_;
  Imports imports_;
  Lazy<std::vector<FieldData>> field_data_;
  Lazy<CopiedFields> copied_fields_;
  Lazy<Inlinees> inlinees_;
  std::optional<ModuleIndex> chosen_component_;
};

/// Null for any other source.
inline const R2rImage* as_image(const CodeSource& source) { return dynamic_cast<const R2rImage*>(&source); }

/// Throws for any other source.
const R2rImage& require_image(const CodeSource& source);

} // namespace r2rscope

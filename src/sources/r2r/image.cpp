#include "sources/r2r/image.h"

#include "base/escape.h"
#include "formats/pe/relocations.h"
#include "model/name_printer.h"
#include "os/path.h"
#include "sources/input/identity.h"
#include "sources/r2r/entry_points.h"
#include "sources/r2r/image_decoder.h"
#include "sources/r2r/image_references.h"
#include "sources/r2r/profile.h"
#include "sources/r2r/runtime_functions.h"
#include "sources/r2r/size/image_claims.h"
#include "sources/r2r/thunks.h"
#include "sources/r2r/wasm_functions.h"

#include <utility>

namespace r2rscope {
namespace {

ImageHeader read_header(const InputFile& file, Diagnostics& diagnostics) {
  Identity identity = identify(file.bytes(), diagnostics);
  if (!identity.header) {
    fail(Problem::wrong_input, "is ", identity.description, ", not a ReadyToRun image",
         identity.advice.empty() ? "" : "; ", identity.advice);
  }
  if (const std::string_view name = identity.header->target.undecoded_architecture; !name.empty()) {
    fail(Problem::unsupported, "is a ReadyToRun image for ", name, ", whose code and tables r2rscope does not decode; ",
         "`info` shows its header");
  }
  if (identity.header->target.architecture == nullptr) {
    fail(Problem::unsupported, "is a ReadyToRun image for machine ", Hex{identity.header->machine, 4},
         ", which r2rscope cannot decode");
  }
  return std::move(*identity.header);
}

} // namespace

std::unique_ptr<const R2rImage> R2rImage::open(const InputFile& file, const OpenOptions& options,
                                               Diagnostics& diagnostics) {
  const ImageHeader header = read_header(file, diagnostics);
  if (!header.table.find(SectionId::owner_composite)) {
    return std::make_unique<R2rImage>(file, header, options, diagnostics);
  }

  const std::string_view owner = header.owner_composite();
  const FileFinder finder(file.path(), options.references, options.bundle);
  const std::vector<std::filesystem::path> found = finder.nearby(owner);
  if (found.empty()) {
    fail(Problem::reference, "its code is in the composite ", Escaped{owner},
         ", which is not beside it; pass that file's folder with --reference");
  }
  OpenOptions with_component = options;
  with_component.references.insert(with_component.references.begin(), file.path());
  with_component.references.push_back(file.path().has_parent_path() ? file.path().parent_path() : ".");
  std::unique_ptr<R2rImage> image;
  try {
    const InputFile composite = finder.open(found.front());
    image = std::make_unique<R2rImage>(composite, read_header(composite, diagnostics), with_component, diagnostics);
  } catch (const Error& error) {
    fail(error.problem(), "its composite ", Escaped{text_of(found.front())}, ": ", error.what());
  }
  const Metadata metadata(header.addresses.at(header.metadata, "metadata"));
  const std::optional<ModuleIndex> component = image->modules().find_by_name(metadata.assembly_name());
  image->chosen_component_ = component;
  if (!component || image->modules().required_mvid(*component).value_or(metadata.mvid()) != metadata.mvid()) {
    fail(Problem::reference, "the composite ", Escaped{text_of(found.front())},
         " was not compiled from this build of the assembly");
  }
  return image;
}

R2rImage::R2rImage(const InputFile& file, const ImageHeader& header, ImageModules modules, const OpenOptions& options,
                   Diagnostics& diagnostics)
    : CodeSource(file, header.addresses, header.target, header.version, std::move(modules.list), options),
      header_(header), components_(std::move(modules.components)),
      first_manifest_reference_(modules.first_manifest_reference),
      core_library_(header.is_composite() ? this->modules().find_by_name(core_library_name) : std::nullopt),
      imports_(header_, this->modules(), diagnostics) {
  if (architecture().traits().has_virtual_addresses) {
    hold_functions(std::make_unique<WasmFunctions>(header_, diagnostics));
  } else {
    hold_functions(std::make_unique<RuntimeFunctions>(header_, diagnostics));
  }
  hold_methods(read_entry_points(*this, diagnostics), read_il_file, options.pdbs, diagnostics);
  if (architecture().traits().has_absolute_addresses) {
    diagnostics.attempt([&] { Relocations::check(addresses()); });
  }
}

const std::vector<FieldData>& R2rImage::field_data() const {
  return field_data_.get([&] { return read_field_data(modules()); });
}

const Inlinees& R2rImage::inlinees() const {
  return inlinees_.get([&] { return Inlinees(header_, modules(), components_, imports_); });
}

MemberReference R2rImage::read_key(ByteReader& reader, TypeStore& types) const {
  types.clear();
  MemberReference key = read_method_reference(reader, ModuleIndex{0}, types);
  if (key.module == ModuleIndex{0} && key.owner.count > 0) {
    // Without a module of its own the token belongs to the declaring type's. A primitive type gives none.
    const ModuleIndex of_owner = types[key.owner].front().module;
    key.module = of_owner == ModuleIndex{0} ? core_library_.value_or(of_owner) : of_owner;
  }
  return key;
}

const SourceTraits& R2rImage::traits() const {
  static constexpr SourceTraits traits{.has_no_methods = "the image has no precompiled methods",
                                       .adjective = "precompiled"};
  return traits;
}

std::unique_ptr<BodyDecoder> R2rImage::make_decoder() const { return make_image_decoder(*this); }

std::unique_ptr<References> R2rImage::make_references() const { return std::make_unique<ImageReferences>(*this); }

void R2rImage::claim_bytes(Ledger& ledger, unsigned jobs, Diagnostics& diagnostics) const {
  claim_image(*this, jobs, ledger, diagnostics);
}

Bytes R2rImage::constants_at(Rva rva) const {
  const Bytes rest = addresses().find(rva);
  return functions().find(rva)
             ? Bytes()
             : rest.clip(0, copied_fields_.get([&] { return CopiedFields(modules()); }).size_at(rest));
}

MemberReference R2rImage::instance_of(const Method& method, TypeStore& types) const {
  if (method.signature == Rva{}) {
    return CodeSource::instance_of(method, types);
  }
  ByteReader reader(addresses().at(method.signature, "instance signature"));
  return read_key(reader, types);
}

std::vector<ModuleIndex> R2rImage::required_builds() const {
  std::vector<ModuleIndex> listed;
  for (size_t index = first_manifest_reference_; index < modules().size(); ++index) {
    listed.push_back(ModuleIndex{static_cast<uint32_t>(index)});
  }
  return listed;
}

std::vector<ImportThunk> R2rImage::thunks(Diagnostics& diagnostics) const { return find_thunks(*this, diagnostics); }

std::vector<ProfileCount> R2rImage::profile_of(const Method& method) const { return profile_counts(*this, method); }

void R2rImage::visit_unplaced_inlinees(const Method& method, Diagnostics& diagnostics,
                                       const std::function<void(const Name&)>& visit) const {
  for (const Diagnostic& problem : inlinees().problems()) {
    diagnostics.add(problem.problem, problem.message);
  }
  Name name;
  NamePrinter names(modules());
  for (const Inlinees::Entry& entry : inlinees().of(method.module, method.token)) {
    name.clear();
    const auto read_name = [&] {
      const Fixup inlinee = read_inlined_method(entry.inlinee, entry.module, imports_);
      names.method(name, inlinee.member, inlinee.types, MethodStyle::reference, NameDetail::numbered);
    };
    if (diagnostics.attempt(read_name)) {
      visit(name);
    }
  }
}

const R2rImage& require_image(const CodeSource& source) {
  const R2rImage* image = as_image(source);
  if (image == nullptr) {
    fail(Problem::wrong_input, "is not a ReadyToRun image");
  }
  return *image;
}

} // namespace r2rscope

#include "sources/r2r/image.h"

#include "base/escape.h"
#include "formats/pe/relocations.h"
#include "os/path.h"
#include "sources/input/identity.h"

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

std::unique_ptr<const Image> Image::open(const InputFile& file, const OpenOptions& options, Diagnostics& diagnostics) {
  ImageHeader header = read_header(file, diagnostics);
  if (!header.table.find(SectionId::owner_composite)) {
    return std::make_unique<Image>(file, std::move(header), options, diagnostics);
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
  std::unique_ptr<Image> image;
  try {
    const InputFile composite = finder.open(found.front());
    image = std::make_unique<Image>(composite, read_header(composite, diagnostics), with_component, diagnostics);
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

Image::Image(InputFile file, ImageHeader header, const OpenOptions& options, Diagnostics& diagnostics)
    : file_(std::move(file)), header_(std::move(header)), finder_(file_.path(), options.references, options.bundle),
      modules_(header_, finder_, diagnostics), imports_(header_, modules_, diagnostics),
      functions_(header_, diagnostics), methods_(header_, modules_, functions_, imports_, diagnostics),
      originals_(file_, header_, modules_, options.pdbs, diagnostics) {
  if (architecture().traits().has_absolute_addresses) {
    diagnostics.attempt([&] { Relocations::check(addresses()); });
  }
}

const Inlinees& Image::inlinees() const {
  return inlinees_.get([&] { return Inlinees(header_, modules_, imports_); });
}

std::optional<Rva> Image::rva_of(uint64_t address) const {
  if (address <= UINT32_MAX) {
    return Rva{static_cast<uint32_t>(address)};
  }
  return capture() != nullptr ? capture()->rva_of(address) : std::nullopt;
}

Bytes Image::constants_at(Rva rva) const {
  const Bytes rest = addresses().find(rva);
  if (functions_.find(rva)) {
    return {};
  }
  // A capture has a segment for the constants of each body.
  return capture() != nullptr ? rest
                              : rest.clip(0, copied_fields_.get([&] { return CopiedFields(modules_); }).size_at(rest));
}

const std::vector<FieldData>& Image::field_data() const {
  return field_data_.get([&] { return read_field_data(modules_); });
}

} // namespace r2rscope

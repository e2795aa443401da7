#include "analysis/listing/places.h"
#include "analysis/search/find_methods.h"
#include "api/image_state.h"
#include "export/source_exporter.h"
#include "model/method_reader.h"
#include "os/output_file.h"
#include "os/path.h"
#include "sources/input/write_guards.h"

#include <algorithm>

namespace r2rscope::api {
namespace {

std::vector<Method> named_methods(const CodeSource& image, const MethodQuery& query, Diagnostics& diagnostics) {
  MethodReader reader(image);
  Text name;
  std::vector<Method> methods;
  for (const r2rscope::Method& found : r2rscope::find_methods(image, query, diagnostics)) {
    const std::span<const r2rscope::Method> sharers = image.methods().owners_of(found.function);
    const auto stored = std::ranges::find(sharers, found);
    Method& method = methods.emplace_back();
    method.image = &image;
    method.token = raw(found.token);
    method.index = static_cast<size_t>(std::to_address(stored) - image.methods().all().data());
    name.clear();
    diagnostics.attempt([&] {
      method.rva = image.functions()[found.function].code.rva;
      reader.print_name(name, found, MethodStyle::declaration);
    });
    method.name = name.view();
  }
  return methods;
}

template <class Print> std::string printed(const Print& print) {
  Text text;
  print(text);
  return text.str();
}

} // namespace

Image Image::open(const std::filesystem::path& path, const OpenOptions& options) {
  const std::vector<Image> images = open_all(path, options);
  if (images.size() > 1) {
    fail(Problem::wrong_input, text_of(path), ": is a bundle of ", images.size(), " images; use Image::open_all");
  }
  return images.front();
}

std::vector<Image> Image::open_all(const std::filesystem::path& path, const OpenOptions& options) {
  Diagnostics of_file;
  std::vector<OpenedSource> opened;
  try {
    opened = open_input(InputFile::open(path), {options.references, {.paths = options.pdbs}}, {}, of_file);
  } catch (const Error& error) {
    fail(error.problem(), text_of(path), ": ", error.what());
  }
  std::vector<Image> images;
  for (OpenedSource& each : opened) {
    const auto state = std::make_shared<State>();
    state->image = std::move(each.image);
    state->diagnostics = of_file;
    images.push_back(Image(state));
  }
  return images;
}

const std::filesystem::path& Image::path() const { return state_->image->file().path(); }

std::string_view Image::architecture() const { return state_->image->architecture().traits().name; }

std::string Image::version() const { return concat(state_->image->version()); }

std::vector<Diagnostic> Image::diagnostics() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->diagnostics.list();
}

std::vector<Method> Image::find_methods(std::string_view pattern) const {
  Diagnostics problems;
  std::vector<Method> methods = named_methods(*state_->image, {.pattern = std::string(pattern)}, problems);
  state_->absorb(problems);
  return methods;
}

std::vector<Method> Image::methods_at(Rva rva) const {
  Diagnostics problems;
  std::vector<Method> methods = named_methods(*state_->image, {.addresses = {raw(rva)}}, problems);
  state_->absorb(problems);
  return methods;
}

std::string Image::name_of(Register reg) const { return std::string(state_->image->architecture().register_name(reg)); }

std::string Image::name_of(const Location& location) const {
  const CodeSource& image = *state_->image;
  return printed([&](Text& out) { print_place(out, Place::of(location, image.target()), image.architecture()); });
}

std::string Image::name_of(const GcSlot& slot) const {
  return printed([&](Text& out) { print_gc_slot(out, slot, state_->image->architecture()); });
}

std::vector<uint8_t> Image::encode(const DebugInfo& info) const {
  const CodeSource& image = *state_->image;
  return encode_debug_info(info, image.target().features.debug, image.architecture().traits().debug_stack_offset_unit);
}

std::vector<uint8_t> Image::encode(const GcInfo& info, std::span<const uint8_t> original) const {
  return state_->image->architecture().gc().encode_gc(info, Bytes(original, "GC info"), state_->image->target());
}

void Image::export_elf(const std::filesystem::path& file) const {
  Diagnostics problems;
  SourceExporter({.kind = ExportOptions::Kind::companion}).write(*state_->image, file, spare_dotnet_files, problems);
  state_->absorb(problems);
}

void Image::export_perf_map(const std::filesystem::path& file) const {
  Diagnostics problems;
  SourceExporter({.kind = ExportOptions::Kind::perf_map}).write(*state_->image, file, spare_dotnet_files, problems);
  state_->absorb(problems);
}

} // namespace r2rscope::api

#include "analysis/startup/fatal_image.h"

#include "base/escape.h"
#include "os/files.h"
#include "os/path.h"
#include "sources/input/identity.h"
#include "sources/r2r/image.h"

namespace r2rscope {

namespace {

std::string missing_composite(const std::filesystem::path& component, const ImageHeader& header) {
  const FileFinder finder(component, {}, nullptr);
  return finder.nearby(header.owner_composite()).empty()
             ? concat(Escaped{text_of(component.filename())}, " has its code in the composite ",
                      Escaped{header.owner_composite()}, ", which is missing")
             : "";
}

std::string stale_assembly(const InputFile& composite, const OpenOptions& mapped) {
  const std::unique_ptr<const R2rImage> image = R2rImage::open(composite, mapped, Diagnostics::unreported());
  const FileFinder finder(composite.path(), mapped.references, nullptr);
  for (const ModuleIndex module : image->modules().compiled()) {
    const std::string file = concat(image->modules().name(module), ".dll");
    if (!finder.nearby(file).empty() && image->modules().find(module) == nullptr) {
      return concat("the composite ", Escaped{text_of(composite.path().filename())},
                    " was compiled from another build of ", Escaped{file});
    }
  }
  return {};
}

} // namespace

std::string find_fatal_image(const OpenOptions& mapped) {
  std::string found;
  for (const std::filesystem::path& path : mapped.references) {
    if (!found.empty() || path.extension() != ".dll" || !is_plain_file(path)) {
      continue;
    }
    succeeds([&] {
      const InputFile file = InputFile::open(path);
      const Identity identity = identify(file.bytes(), Diagnostics::unreported());
      if (identity.header && identity.is_component()) {
        found = missing_composite(path, *identity.header);
      } else if (identity.header && identity.header->is_composite()) {
        found = stale_assembly(file, mapped);
      }
    });
  }
  return found;
}

} // namespace r2rscope

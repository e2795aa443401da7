#include "linux/process/process_images.h"

#include <algorithm>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

/// Up to the first section. Among these bytes are the sections' sizes and a time stamp that is a hash of the IL.
constexpr size_t compared_header_size = 0x200;
/// The flat mapping, the headers and the code. With fewer, the runtime is still loading the image or will not run it.
constexpr size_t mappings_of_loaded_image = 3;

} // namespace

std::vector<LoadedImage> ProcessImages::find_new(std::span<const ProcessMapping> mappings, const MemoryReader& memory,
                                                 Diagnostics& diagnostics) {
  std::map<std::string, Mappings> by_path;
  for (const ProcessMapping& mapping : mappings) {
    by_path[mapping.path].push_back(&mapping);
  }
  for (const auto& [mapped_path, of_file] : by_path) {
    if (names_assembly(mapped_path) && !files_.contains(mapped_path)) {
      folders_.insert(find_mapped_file(root_, mapped_path).parent_path());
    }
  }
  folders_.erase(fs::path());
  std::vector<LoadedImage> found;
  for (const auto& [mapped_path, of_file] : by_path) {
    if (of_file.size() >= mappings_of_loaded_image && !refused_.contains(mapped_path)) {
      Diagnostics problems;
      if (!problems.attempt([&] { search_file(mapped_path, of_file, memory, found, problems); })) {
        refused_.insert(mapped_path);
      }
      diagnostics.absorb(problems, mapped_path);
    }
  }
  return found;
}

void ProcessImages::search_file(const std::string& mapped_path, const Mappings& mappings, const MemoryReader& memory,
                                std::vector<LoadedImage>& found, Diagnostics& diagnostics) {
  const auto [entry, is_new] = files_.try_emplace(mapped_path);
  ImageFile& file = entry->second;
  if (const fs::path path = is_new ? find_mapped_file(root_, mapped_path) : ""; !path.empty()) {
    file = ImageFile(path, folders_, diagnostics);
  } else if (is_new && names_assembly(mapped_path)) {
    fail(Problem::input, "is not there, so its code has no names");
  }
  bool has_code = false;
  for (const ProcessMapping* mapping : mappings) {
    const FileImage* image = mapping->may_be_executable ? file.with_code(mapping->pages) : nullptr;
    const uint64_t base = image != nullptr ? image->base(mapping->start, mapping->pages) : 0;
    // The flat mapping can have the same pages as the code, but not the headers before it.
    if (image == nullptr || std::ranges::none_of(mappings, [&](const ProcessMapping* headers) {
          return base - headers->start < headers->pages.size &&
                 headers->pages.offset + (base - headers->start) == image->image->file().bytes().file_offset();
        })) {
      continue;
    }
    has_code = true;
    if (known_bases_.insert(base).second) {
      if (!image->image->file().bytes().starts_with(Bytes(memory(base, compared_header_size)).chars())) {
        fail(Problem::reference, "is not the file that the process loaded: their headers differ");
      }
      found.push_back({base, store_.get(*image->image, diagnostics).path, image->image->target()});
    }
  }
  // Some runtimes map the data before the code.
  if (!has_code && !file.empty() && names_assembly(mapped_path) && mappings.size() > mappings_of_loaded_image + 1) {
    fail(Problem::reference, "is not the file that the process loaded: its code is not where the process has it");
  }
}

} // namespace r2rscope

#pragma once

// A file that a process has mapped, and the images in it.
//
// The runtime maps an image twice: flat and shared, to read its metadata, and then section by section, to run it.
// Several of those mappings can start at file offset 0, so an image is recognised by the one that has exactly the
// pages of its code.

#include "base/diagnostics.h"
#include "sources/input/input.h"
#include "sources/process/address_space.h"

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// With W^X, the runtime maps the code that it makes from a file whose name starts so.
constexpr std::string_view double_mapped_file = "/memfd:doublemapper";

struct FileImage {
  std::unique_ptr<const CodeSource> image;
  /// Its name in a single-file bundle; empty if it is the whole file.
  std::string member;
  /// The section that holds the code. Its bytes know their offset in the mapped file.
  AddressMap::Segment code;

  /// Where RVA 0 is, if the pages of the code are mapped at `start`.
  uint64_t base(uint64_t start, FilePages pages) const {
    return start + (code.bytes.file_offset() - pages.offset) - raw(code.range.rva);
  }
};

class ImageFile {
public:
  /// Holds nothing.
  ImageFile() = default;
  /// It holds nothing if it is some other kind of file. Images look for other assemblies beside themselves, and then
  /// in `folders`.
  ImageFile(const std::filesystem::path& path, const std::set<std::filesystem::path>& folders,
            Diagnostics& diagnostics);

  bool empty() const { return images_.empty(); }
  /// The image whose code has exactly these pages, if any.
  const FileImage* with_code(FilePages pages) const;
  /// False for the pages of a bundle's own program.
  bool is_managed(FilePages pages) const { return !empty() && pages.offset + pages.size > first_managed_; }
  /// They lie in a member of a bundle that has no code of its own.
  bool is_other_member(FilePages pages) const;

private:
  std::vector<FileImage> images_;
  std::vector<FilePages> other_members_;
  uint64_t first_managed_ = 0;
};

/// By its name alone, which is all there is to go by if the file is gone.
bool names_assembly(std::string_view mapped_path);

} // namespace r2rscope

#include "linux/process/image_file.h"

#include "export/companion.h"
#include "sources/input/identity.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

/// Nothing records the page size of the machine that ran the process.
constexpr std::array<uint64_t, 3> page_sizes{0x1000, 0x4000, 0x10000};
/// A section is stored, and mapped, with padding up to a multiple of this.
constexpr size_t file_alignment = 0x200;

bool holds_own_code(const Identity& identity) { return identity.bundle || identity.has_own_code(); }

} // namespace

ImageFile::ImageFile(const fs::path& path, const std::set<fs::path>& folders, Diagnostics& diagnostics) {
  const InputFile file = InputFile::open(path);
  const Identity identity = identify(file.bytes(), Diagnostics::unreported());
  if (!holds_own_code(identity)) {
    return;
  }
  OpenOptions options{{path.parent_path()}};
  options.references.insert(options.references.end(), folders.begin(), folders.end());
  std::vector<OpenedSource> opened;
  try {
    opened = open_input(file, options, {}, diagnostics);
  } catch (const Error& error) {
    if (error.problem() != Problem::wrong_input) { // That is a bundle of IL alone.
      throw;
    }
  }
  std::set<uint64_t> offsets;
  for (auto& [member, image] : opened) {
    // The runtime unpacks a compressed member into memory of its own.
    if (const Bytes bytes = image->file().bytes(); bytes.data() == file.bytes().from(bytes.file_offset()).data()) {
      const AddressMap::Segment code = find_code_segment(*image);
      offsets.insert(bytes.file_offset());
      images_.push_back({std::move(image), member, code});
    }
  }
  if (identity.bundle) {
    first_managed_ = UINT64_MAX;
    for (const BundleMember& member : identity.bundle->members) {
      first_managed_ = std::min(first_managed_, member.offset);
      if (!offsets.contains(member.offset)) {
        other_members_.push_back({member.offset, member.size});
      }
    }
  }
}

const FileImage* ImageFile::with_code(FilePages pages) const {
  for (const uint64_t page : page_sizes) {
    for (const FileImage& each : images_) {
      const uint64_t offset = each.code.bytes.file_offset();
      const uint64_t size = each.code.bytes.size();
      if (size > 0 && pages.offset == offset - (offset % page) &&
          pages.size == align_up((offset % page) + align_up(size, file_alignment), page)) {
        return &each;
      }
    }
  }
  return nullptr;
}

bool ImageFile::is_other_member(FilePages pages) const {
  return std::ranges::any_of(other_members_, [&](FilePages member) {
    return std::ranges::any_of(page_sizes, [&](uint64_t page) {
      return pages.offset % page == 0 && pages.size % page == 0 && pages.offset + page > member.offset &&
             pages.offset + pages.size <= align_up(member.offset + member.size, page);
    });
  });
}

bool names_assembly(std::string_view mapped_path) {
  return mapped_path.ends_with(".dll") || mapped_path.ends_with(".dll (deleted)");
}

} // namespace r2rscope

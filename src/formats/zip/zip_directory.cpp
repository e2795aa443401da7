#include "formats/zip/zip_directory.h"

#include "base/escape.h"

#include <memory>
#include <minizip/unzip.h>

namespace r2rscope {
namespace {

/// Up to the name.
constexpr uint64_t local_header_size = 30;

/// What minizip reads in place of a file.
struct ZipStream {
  Bytes file;
  uint64_t position = 0;

  static ZipStream& of(void* stream) { return *static_cast<ZipStream*>(stream); }

  static uLong read(void* /*opaque*/, void* stream, void* buffer, uLong size) {
    const Bytes part = of(stream).file.clip(of(stream).position, size);
    std::ranges::copy(part.span(), static_cast<uint8_t*>(buffer));
    of(stream).position += part.size();
    return part.size();
  }

  static long seek(void* /*opaque*/, void* stream, ZPOS64_T offset, int origin) {
    ZipStream& self = of(stream);
    const uint64_t from_end = origin == ZLIB_FILEFUNC_SEEK_END ? self.file.size() : 0;
    self.position = offset + (origin == ZLIB_FILEFUNC_SEEK_CUR ? self.position : from_end);
    return self.position <= self.file.size() ? 0 : -1;
  }

  zlib_filefunc64_def functions() {
    const auto succeed = [](void* /*opaque*/, void* /*stream*/) { return 0; };
    return {.zopen64_file = [](void* opaque, const void* /*name*/, int /*mode*/) { return opaque; },
            .zread_file = read,
            .ztell64_file = [](void* /*opaque*/, void* stream) -> ZPOS64_T { return of(stream).position; },
            .zseek64_file = seek,
            .zclose_file = succeed,
            .zerror_file = succeed,
            .opaque = this};
  }
};

ZipEntry::Packing packing_of(const unz_file_info64& info) {
  constexpr uLong encrypted_flag = 1;
  if (info.compression_method != 0 && info.compression_method != Z_DEFLATED) {
    return ZipEntry::Packing::other;
  }
  if ((info.flag & encrypted_flag) != 0) {
    return ZipEntry::Packing::encrypted;
  }
  return info.compression_method == 0 ? ZipEntry::Packing::stored : ZipEntry::Packing::deflated;
}

/// A writer that cannot seek puts the checksum and the sizes after the contents, in four bytes each or in eight.
Bytes data_descriptor(const unz_file_info64& info, Bytes rest) {
  constexpr uLong has_descriptor = 8;
  const size_t shortest = rest.starts_with("PK\7\10") ? 16 : 12;
  const bool is_wide = !rest.clip(shortest, 2).starts_with("PK") && rest.clip(shortest + 8, 2).starts_with("PK");
  return rest.clip(0, (info.flag & has_descriptor) != 0 ? shortest + (is_wide ? 8 : 0) : 0);
}

/// It ends with its size, apart from a first copy of that, and its name.
Bytes apk_signing_block(Bytes before_directory) {
  constexpr std::string_view name = "APK Sig Block 42";
  constexpr size_t ending = sizeof(uint64_t) + name.size();
  const size_t end = before_directory.size();
  if (end < ending || !before_directory.chars().ends_with(name)) {
    return {};
  }
  const auto size = before_directory.read<uint64_t>(end - ending);
  return size <= end - sizeof size ? before_directory.from(end - sizeof size - size) : Bytes();
}

/// Adds the entry at which minizip stands.
void add_zip_entry(unzFile archive, Bytes file, ZipDirectory& directory) {
  constexpr uint64_t directory_entry_size = 46;
  const Bytes listed = file.as("zip directory").from(unzGetOffset64(archive));
  unz_file_info64 info{};
  if (unzGetCurrentFileInfo64(archive, &info, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK) {
    listed.fail(0, "has a damaged entry");
  }
  ZipEntry entry{.name = listed.slice(directory_entry_size, info.size_filename).chars(),
                 .packing = packing_of(info),
                 .stored = file.slice(0, 0),
                 .size = info.uncompressed_size,
                 .checksum = static_cast<uint32_t>(info.crc)};

  // minizip does not tell where the contents are if it could not unpack them.
  if (entry.packing != ZipEntry::Packing::other) {
    if (unzOpenCurrentFile2(archive, nullptr, nullptr, 1) != UNZ_OK) {
      listed.fail(0, "does not agree with the header of ", Escaped{entry.name});
    }
    const uint64_t start = unzGetCurrentFileZStreamPos64(archive);
    unzCloseCurrentFile(archive);
    entry.stored = file.as("zip member").slice(start, info.compressed_size);
    // The extra field may differ from the directory's, and is where aligning tools put their padding.
    constexpr uint64_t header_pointer = 42;
    const uint64_t header = listed.read<uint32_t>(header_pointer);
    const uint64_t least = std::min(start, local_header_size + info.size_filename);
    const uint64_t size = header <= start - least && start - header <= least + UINT16_MAX ? start - header : least;
    directory.headers.push_back(file.slice(start - size, size));
    directory.headers.push_back(data_descriptor(info, file.from(start + info.compressed_size)));
  }
  if (!entry.name.ends_with('/')) {
    directory.files.push_back(entry);
  }
}

} // namespace

std::string_view ZipEntry::obstacle() const {
  if (packing == Packing::encrypted) {
    return "is encrypted";
  }
  return packing == Packing::other ? "is packed by another method than deflate" : "";
}

bool ZipDirectory::has_signature(Bytes file) { return file.starts_with("PK\3\4") || file.starts_with("PK\5\6"); }

std::string_view ZipDirectory::first_name(Bytes file) {
  constexpr uint64_t name_size_offset = 26;
  return file.size() > local_header_size ? file.clip(local_header_size, file.read<uint16_t>(name_size_offset)).chars()
                                         : "";
}

ZipDirectory ZipDirectory::read(Bytes file) {
  // minizip takes an end record at the very start for none.
  if (file.starts_with("PK\5\6")) {
    return {.headers = {file}};
  }
  ZipStream stream{file};
  zlib_filefunc64_def functions = stream.functions();
  const std::unique_ptr<void, decltype(&unzClose)> archive(unzOpen2_64("", &functions), unzClose);
  unz_global_info64 whole{};
  if (archive == nullptr || unzGetGlobalInfo64(archive.get(), &whole) != UNZ_OK) {
    file.as("zip archive").fail(file.size(), "has no directory at its end; it may have been cut short");
  }

  ZipDirectory directory;
  const Bytes rest = file.as("zip directory").from(whole.number_entry > 0 ? unzGetOffset64(archive.get()) : 0);
  for (uint64_t index = 0; index < whole.number_entry; ++index) {
    if ((index == 0 ? unzGoToFirstFile(archive.get()) : unzGoToNextFile(archive.get())) != UNZ_OK) {
      rest.fail(0, "is damaged after ", index, " of its ", whole.number_entry, " entries");
    }
    add_zip_entry(archive.get(), file, directory);
  }
  directory.headers.push_back(rest);
  directory.signature = apk_signing_block(file.slice(0, file.size() - rest.size()));
  return directory;
}

} // namespace r2rscope

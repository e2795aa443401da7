// The directory of a zip archive (PKWARE's APPNOTE.TXT), read in place with minizip.
#pragma once

#include "base/bytes.h"

#include <vector>

namespace r2rscope {

struct ZipEntry {
  enum class Packing : uint8_t { stored, deflated, encrypted, other };

  /// A relative path. Not escaped.
  std::string_view name;
  Packing packing = Packing::stored;
  /// Its contents, as the archive has them.
  Bytes stored;
  /// Of its contents once they are unpacked.
  uint64_t size = 0;
  /// Their CRC-32.
  uint32_t checksum = 0;

  /// Why it cannot be unpacked, reading on from "it". Empty if it can.
  std::string_view obstacle() const;
};

struct ZipDirectory {
  static bool has_signature(Bytes file);
  /// Of the entry that the file starts with, which needs no directory. Empty if there is none. Not escaped.
  static std::string_view first_name(Bytes file);
  /// Throws if the directory or an entry's own header is damaged.
  static ZipDirectory read(Bytes file);

  /// In the directory's order, without folders.
  std::vector<ZipEntry> files;
  /// What stands before and after each entry's contents, and then the directory with all that follows it.
  std::vector<Bytes> headers;
  /// The block that Android's signer puts before the directory. Empty if there is none.
  Bytes signature;
};

} // namespace r2rscope

#pragma once

// A single-file app: a native host with files and their manifest appended (Microsoft.NET.HostModel's Bundle folder).
// A zip archive is described in the same terms.

#include "base/bytes.h"
#include "os/input_file.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace r2rscope {

struct BundleMember {
  /// A relative path. Not escaped.
  std::string_view name;
  uint64_t offset = 0;
  uint64_t size = 0;
  /// 0 if it is stored as it is.
  uint64_t compressed_size = 0;
  /// The CRC-32 of its contents, which only an archive has.
  std::optional<uint32_t> checksum;
  /// Why it cannot be unpacked, if it cannot.
  std::string_view obstacle;

  uint64_t stored_size() const { return compressed_size != 0 || !obstacle.empty() ? compressed_size : size; }
};

struct BundleManifest {
  uint32_t version = 0;
  std::vector<BundleMember> members;
  /// As it is stored.
  Bytes bytes;
  /// Then it has no version and no bytes.
  bool is_archive = false;
};

struct Bundle {
  InputFile file;
  BundleManifest manifest;
};

/// Where a .NET host says that its manifest is: 0 if it has none, and nothing if the program is no such host.
std::optional<uint64_t> find_bundle_manifest(Bytes program);
BundleManifest read_bundle_manifest(Bytes program, uint64_t offset);

/// The bundle's path, a slash and the member's name. It is only a name for the member: no such file exists.
/// It is escaped, since names for outputs are made from it, and a NUL would cut off their extensions.
std::filesystem::path member_path(const InputFile& bundle, const BundleMember& member);
InputFile open_member(const InputFile& bundle, const BundleMember& member);

} // namespace r2rscope

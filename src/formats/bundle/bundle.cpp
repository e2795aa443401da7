#include "formats/bundle/bundle.h"

#include "base/escape.h"
#include "base/inflate.h"
#include "base/limits.h"
#include "base/readers.h"
#include "os/path.h"

#include <algorithm>
#include <array>
#include <libdeflate.h>

namespace r2rscope {
namespace {

/// The SHA-256 of ".net core bundle\n", which follows the manifest's offset. It is in halves so that this program
/// does not hold it too.
constexpr std::string_view marker_start = "\x8b\x12\x02\xb9\x6a\x61\x20\x38\x72\x7b\x93\x02\x14\xd7\xa0\x32";
constexpr std::string_view marker_end = "\x13\xf5\xb9\xe6\xef\xae\x33\x18\xee\x3b\x2d\xce\x24\xb3\x6a\xae";

/// What the manifest of each major version has.
struct BundleFormat {
  uint32_t version = 0;
  /// Where two JSON files are, and flags.
  size_t extra_header_size = 0;
  bool has_compression = false;
};

constexpr auto bundle_formats = std::to_array<BundleFormat>({{1, 0, false}, {2, 40, false}, {6, 40, true}});

std::string_view read_counted_string(ByteReader& reader) { return reader.take(reader.leb128()).chars(); }

} // namespace

std::optional<uint64_t> find_bundle_manifest(Bytes program) {
  const std::string_view all = program.chars();
  for (size_t at = all.find(marker_start, sizeof(uint64_t)); at != std::string_view::npos;
       at = all.find(marker_start, at + 1)) {
    if (all.substr(at + marker_start.size()).starts_with(marker_end)) {
      return program.read<uint64_t>(at - sizeof(uint64_t));
    }
  }
  return std::nullopt;
}

BundleManifest read_bundle_manifest(Bytes program, uint64_t offset) {
  ByteReader reader(program.as("bundle manifest"), offset);
  BundleManifest manifest{reader.read<uint32_t>(), {}};
  const auto* format = std::ranges::find(bundle_formats, manifest.version, &BundleFormat::version);
  if (format == bundle_formats.end()) {
    throw reader.bytes().error(Problem::newer_version, offset, concat("has the unknown version ", manifest.version));
  }
  reader.read<uint32_t>(); // The minor version.
  manifest.members.resize(reader.checked_count(reader.read<uint32_t>()));
  read_counted_string(reader); // The bundle's id.
  reader.take(format->extra_header_size);
  uint64_t total_size = 0;
  for (BundleMember& member : manifest.members) {
    member.offset = reader.read<uint64_t>();
    member.size = reader.read<uint64_t>();
    member.compressed_size = format->has_compression ? reader.read<uint64_t>() : 0;
    reader.byte(); // Its type, which the first version often leaves unset.
    member.name = read_counted_string(reader);
    // Members could all claim the same bytes.
    total_size += std::min<uint64_t>(member.size, limits::bundle_contents + 1);
    if (total_size > limits::bundle_contents) {
      throw reader.bytes().error(Problem::limit, reader.position(),
                                 concat("lists more than the limit of ", limits::bundle_contents >> 20, " MiB"));
    }
  }
  manifest.bytes = reader.bytes().slice(offset, reader.position() - offset);
  return manifest;
}

std::filesystem::path member_path(const InputFile& bundle, const BundleMember& member) {
  return concat(text_of(bundle.path()), '/', Escaped{member.name});
}

InputFile open_member(const InputFile& bundle, const BundleMember& member) {
  if (!member.obstacle.empty()) {
    fail(Problem::unsupported, member.obstacle, "; unpack it with another tool");
  }
  const Bytes stored =
      bundle.bytes().as(member.checksum ? "zip member" : "bundle member").slice(member.offset, member.stored_size());
  InputFile file = member.compressed_size != 0 ? InputFile(member_path(bundle, member), inflate(stored, member.size))
                                               : bundle.part(member_path(bundle, member), stored);
  if (member.checksum && *member.checksum != libdeflate_crc32(0, file.bytes().data(), file.bytes().size())) {
    stored.fail(0, "does not have the checksum that the directory gives");
  }
  return file;
}

} // namespace r2rscope

#include "model/size/ledger.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

constexpr size_t bucket_size = 32;

/// Zeros, or what code is padded with: `int3` or `nop` on Intel, `brk` on Arm64 and `udf` in Thumb.
bool is_fill(Bytes gap) {
  using namespace std::string_view_literals;
  constexpr std::array patterns{"\0\0\0\0"sv, "\xcc\xcc\xcc\xcc"sv, "\x90\x90\x90\x90"sv, "\0\0\x3e\xd4"sv,
                                "\x01\xde\x01\xde"sv};
  const auto repeats = [&](std::string_view pattern) {
    size_t at = 0;
    while (at < gap.size() && gap.data()[at] == static_cast<uint8_t>(pattern[at % 4])) {
      ++at;
    }
    return at;
  };
  // A section's code can be padded in one way, and then the section with zeros.
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return std::ranges::all_of(gap.span().subspan(repeats(pattern)), [](uint8_t byte) { return byte == 0; });
  });
}

} // namespace

Ledger::Ledger(Bytes file, bool tracks_owners)
    : file_(file), tracks_owners_(tracks_owners), coverage_(file.size()),
      buckets_(tracks_owners ? (file.size() / bucket_size) + 1 : 0) {}

uint64_t Ledger::claim(const Claim& claim) {
  uint64_t fresh = 0;
  if (!claim.bytes.empty()) {
    const auto start = static_cast<uint64_t>(claim.bytes.data() - file_.data());
    file_.require(start, claim.bytes.size());
    fresh = coverage_.cover({start, start + claim.bytes.size()});
    totals_[claim.part] += fresh;
  }
  if (tracks_owners_ && claim.key != nullptr) {
    share(claim, fresh);
  } else if (tracks_owners_ && claim.owner != Claim::no_owner) {
    owners_[claim.owner].sizes[claim.part] += fresh;
  }
  return fresh;
}

uint32_t Ledger::blob_of(const Claim& claim) {
  uint32_t& first = buckets_.at(static_cast<size_t>(claim.key - file_.data()) / bucket_size);
  for (uint32_t index = first; index != 0; index = blobs_[index].next) {
    if (blobs_[index].key == claim.key && blobs_[index].part == claim.part) {
      return index;
    }
  }
  blobs_.push_back({claim.key, first, claim.part});
  return first = static_cast<uint32_t>(blobs_.size() - 1);
}

void Ledger::share(const Claim& claim, uint64_t fresh) {
  const uint32_t index = blob_of(claim);
  Blob& blob = blobs_[index];
  blob.size += fresh;
  if (claim.owner != Claim::no_owner && claim.owner != blob.last_user) {
    blob.last_user = claim.owner;
    ++blob.users;
    uses_.push_back({index, claim.owner});
  }
}

std::vector<FileRange> Ledger::claim_padding() {
  std::vector<FileRange> gaps = coverage_.gaps();
  std::erase_if(gaps, [&](FileRange gap) {
    const Bytes bytes = file_.slice(gap.start, gap.size());
    const uint64_t alignment = gap.end & (0 - gap.end);
    const bool is_padding = gap.size() < alignment && is_fill(bytes);
    if (is_padding) {
      totals_[Part::padding] += coverage_.cover(gap);
    }
    return is_padding;
  });
  return gaps;
}

PartSizes Ledger::settle() {
  for (const Use use : uses_) {
    Blob& blob = blobs_[use.blob];
    owners_[use.owner].sizes[blob.part] += share_of(blob.size, blob.paid++, blob.users);
  }
  for (const FileRange gap : claim_padding()) {
    totals_[Part::unattributed] += gap.size();
  }
  return totals_;
}

} // namespace r2rscope

#pragma once

// Gives each byte of a file to one part, and to the methods that it serves. A structure is claimed where its format
// says that it lies, and the first claim to a byte holds.

#include "base/bytes.h"
#include "model/method_table.h"
#include "model/size/coverage.h"
#include "model/size/part.h"

#include <cstdint>
#include <span>
#include <vector>

namespace r2rscope {

struct SizeOwner {
  enum class Kind : uint8_t {
    /// A method with native code.
    compiled,
    /// The IL of a method that is generic or has no native code.
    definition,
    /// The tables of one assembly in a composite.
    component,
  };

  Kind kind = Kind::compiled;
  /// Only its module and token unless it is compiled.
  Method method;
  PartSizes sizes;
};

struct Claim {
  static constexpr uint32_t no_owner = UINT32_MAX;

  Part part{};
  /// An index into the ledger's owners.
  uint32_t owner = no_owner;
  std::span<const uint8_t> bytes;
  /// If set, claims with this key and part make one blob, which their owners share.
  const uint8_t* key = nullptr;

  static Claim own(Part part, Bytes bytes, uint32_t owner = no_owner) { return {part, owner, bytes.span()}; }
  static Claim shared(Part part, Bytes bytes, uint32_t owner) { return {part, owner, bytes.span(), bytes.data()}; }
};

class Ledger {
public:
  /// Claims must be of this file's bytes. Without `tracks_owners`, their owners are ignored.
  Ledger(Bytes file, bool tracks_owners);

  Bytes file() const { return file_; }
  bool tracks_owners() const { return tracks_owners_; }
  /// Their sizes are whole once `settle` is called.
  std::vector<SizeOwner>& owners() { return owners_; }

  /// Returns how many bytes it got.
  uint64_t claim(const Claim& claim);
  void claim(Part part, Bytes bytes) { claim(Claim::own(part, bytes)); }
  /// Claims each gap that is all fill, and too short to be anything but alignment. Returns the other gaps.
  std::vector<FileRange> claim_padding();
  /// Splits the shared blobs, and calls what is left unattributed. Nothing is claimed afterwards.
  PartSizes settle();

private:
  struct Blob {
    const uint8_t* key = nullptr;
    /// Another whose key is in the same bucket. Blobs count from 1, and 0 is none.
    uint32_t next = 0;
    Part part{};
    uint32_t users = 0;
    uint32_t paid = 0;
    uint32_t last_user = Claim::no_owner;
    uint64_t size = 0;
  };

  struct Use {
    uint32_t blob = 0;
    uint32_t owner = 0;
  };

  uint32_t blob_of(const Claim& claim);
  void share(const Claim& claim, uint64_t fresh);

  Bytes file_;
  bool tracks_owners_;
  Coverage coverage_;
  PartSizes totals_;
  std::vector<SizeOwner> owners_;
  /// A blob for each stretch of the file. Claims come nearly in order, so this is much faster than hashing.
  std::vector<uint32_t> buckets_;
  std::vector<Blob> blobs_{Blob{}};
  std::vector<Use> uses_;
};

} // namespace r2rscope

#pragma once

// Nearly every method is one stretch of instructions whose targets are inside it, have names or are constants. Hashing
// those straight from the decoder, without making a listing, takes a third off the time of a comparison.

#include "analysis/diff/callee.h"
#include "analysis/diff/comparable_names.h"
#include "analysis/listing/lister.h"

#include <cstdint>
#include <vector>

namespace r2rscope {

struct CodeDigest {
  /// Of all that is compared, but for the lambdas and callees.
  uint64_t hash = 0;
  /// ComparableName::lambda of each reference that has one.
  std::vector<uint64_t> lambdas;
  /// ComparableLine::callee of each line that could have one.
  std::vector<Callee> callees;
  /// Without padding.
  uint32_t instructions = 0;
  /// All its lines are.
  bool is_checked = true;
};

/// Not shared between threads.
class PlainCodeDigester {
public:
  explicit PlainCodeDigester(const AddressMap& addresses) : addresses_(addresses) {}

  /// Of the method that `lister` has decoded. False if it is not plain, and then so is any that compares equal to it.
  bool digest(Lister& lister, ComparableNames& names, CodeDigest& digest, Diagnostics& diagnostics);

private:
  bool add_regions(const MethodBody& body);
  bool add_target(Lister& lister, ComparableNames& names, const Instruction& instruction, CodeDigest& digest,
                  Diagnostics& diagnostics);
  uint64_t hash_offsets() const;

  const AddressMap& addresses_;

  /// The bytes of instructions that hold no address, and the text and size of the others.
  Text contents_;
  /// The places in the method that it refers to.
  std::vector<uint32_t> offsets_;
  struct Padding {
    uint32_t end = 0;
    uint32_t total = 0;
  };
  std::vector<Padding> paddings_;
};

} // namespace r2rscope

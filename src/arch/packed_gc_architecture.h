#pragma once

#include "arch/architecture.h"
#include "formats/r2r/codec/packed_gc_info.h"

namespace r2rscope {

/// An architecture whose GC info is the packed kind, which is every one but x86.
class PackedGcArchitecture : public CompleteArchitecture {
public:
  PackedGcArchitecture(const ArchitectureTraits& traits, const GcEncoding& encoding)
      : CompleteArchitecture(traits), encoding_(encoding) {}

  void decode_gc(Bytes blob, const Target& target, GcInfo& info) const final {
    const PackedGcHeader header = decode_packed_gc_info(blob, encoding_, target.features.gc, info);
    describe_gc_header(header, encoding_, target.features, info.header);
  }

  std::vector<uint8_t> encode_gc(const GcInfo& info, Bytes original, const Target& target) const final {
    GcInfo stored;
    PackedGcHeader header = decode_packed_gc_info(original, encoding_, target.features.gc, stored);
    if (!same_packed_gc_info(info, stored)) {
      header.vector_order.clear();
    }
    return encode_packed_gc_info(header, info, encoding_, target.features.gc);
  }

  uint32_t gc_code_length(Bytes blob, const Target& target) const final {
    return packed_gc_code_length(blob, encoding_, target.features.gc);
  }

  RoundTrip round_trip_gc(Bytes blob, const Target& target) const final {
    return round_trip_packed_gc_info(blob, encoding_, target.features.gc);
  }

private:
  GcEncoding encoding_;
};

} // namespace r2rscope

#pragma once

#include "arch/arm/xdata.h"
#include "arch/packed_gc_architecture.h"

namespace r2rscope::arm {

/// What Arm64 and Arm32 share: an entry is a start and an unwind record, and the record holds the length.
class ArmArchitecture : public PackedGcArchitecture {
public:
  ArmArchitecture(const ArchitectureTraits& traits, const GcEncoding& encoding, const XdataFormat& format)
      : PackedGcArchitecture(traits, encoding), format_(format) {}

  FunctionEntry read_function(Bytes entry, const AddressMap& addresses, const Target& /*target*/) const final {
    const auto unwind = entry.read<Rva>(4);
    if (raw(unwind) % 4 != 0) {
      entry.fail(4, "has a packed unwind entry, which the runtime does not read");
    }
    return {{code_address(entry.read<Rva>(0)), xdata_function_size(addresses.at(unwind, "unwind info"), format_)},
            unwind};
  }

  Unwind decode_unwind(Bytes record, const Target& /*target*/) const final {
    return describe(decode_xdata(record, format_), format_, record);
  }

  RoundTrip round_trip_unwind(Bytes record, const Target& /*target*/) const final {
    return round_trip(
        record, [&](Bytes bytes) { return decode_xdata(bytes, format_); },
        [&](const Xdata& xdata) { return encode_xdata(xdata, format_); });
  }

private:
  const XdataFormat& format_;
};

} // namespace r2rscope::arm

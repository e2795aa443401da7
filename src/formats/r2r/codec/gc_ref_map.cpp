#include "formats/r2r/codec/gc_ref_map.h"

#include <array>

namespace r2rscope {
namespace {

/// Seven bits a byte, lowest first; bit 7 says that another byte follows. Trailing zeros are not stored.
class SevenBitReader {
public:
  explicit SevenBitReader(ByteReader& reader) : reader_(reader) {}

  bool at_end() const { return !more_ && pending_ == 0; }

  uint32_t bits(unsigned width) {
    if (available_ < width && more_) {
      const uint8_t byte = reader_.byte();
      pending_ |= (byte & 0x7fU) << available_;
      available_ += 7;
      more_ = byte >= 0x80;
    }
    const uint32_t value = pending_ & ((1U << width) - 1);
    pending_ >>= width;
    available_ -= available_ < width ? available_ : width;
    return value;
  }

  uint32_t number() {
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 30; shift += 3) {
      value |= bits(3) << shift;
      if (bits(1) == 0) {
        return value;
      }
    }
    reader_.fail("has a number wider than 30 bits");
  }

private:
  ByteReader& reader_;
  uint32_t pending_ = 0;
  unsigned available_ = 0;
  bool more_ = true;
};

constexpr uint32_t escape = 3;

} // namespace

NameTable gc_ref_kind_names() {
  static constexpr auto names = std::to_array<NamedValue>(
      {{1, "Ref"}, {2, "Interior"}, {3, "MethodParam"}, {4, "TypeParam"}, {5, "VASigCookie"}});
  return names;
}

ByteReader first_gc_ref_map(Bytes table) {
  // The table starts with the offset of every 1024th map.
  return ByteReader(table.as("GC ref map"), table.as("GC ref map").read<uint32_t>(0));
}

GcRefMap read_gc_ref_map(ByteReader& reader, bool callee_pops) {
  SevenBitReader bits(reader);
  GcRefMap map;
  if (callee_pops) {
    const uint32_t words = bits.bits(2);
    map.stack_pop = words == escape ? escape + bits.number() : words;
  }
  for (uint32_t position = 0; !bits.at_end(); ++position) {
    uint32_t kind = bits.bits(2);
    if (kind == escape) {
      const uint32_t extension = bits.number();
      const bool is_skip = (extension & 1) == 0;
      position += is_skip ? (extension >> 1) + 3 : 0;
      kind = is_skip ? 0 : (extension >> 1) + escape;
    }
    if (kind != 0) {
      map.arguments.push_back({position, kind});
    }
  }
  return map;
}

} // namespace r2rscope

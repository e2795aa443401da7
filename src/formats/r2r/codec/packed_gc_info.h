#pragma once

// The bit-packed GC info of every target but x86. The authority is the runtime's gcinfodecoder.cpp, with the
// parameters of its gcinfotypes.h. A blob holds neither its version nor its length.

#include "base/bytes.h"
#include "formats/r2r/codec/gc_info.h"
#include "formats/r2r/codec/round_trip.h"
#include "formats/r2r/version.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

/// What differs by target. A `base` is the count of value bits in each group of a variable-length number.
/// The defaults are x64's.
struct GcEncoding {
  uint8_t code_unit = 1;
  uint8_t slot_unit = 8;
  Register stack_pointer{};
  Register (*frame_register)(uint32_t stored) = nullptr;
  /// Header flag 0x80 means "has tail calls"; otherwise "report only the leaf funclet".
  bool flags_tail_calls = false;
  bool has_fixed_frame_size = false;
  bool has_outgoing_area = true;
  uint8_t fat_return_kind_bits = 4;
  uint8_t code_length_base = 8;
  uint8_t prolog_size_base = 5;
  uint8_t special_slot_base = 6;
  uint8_t frame_register_base = 3;
  uint8_t edit_and_continue_base = 4;
  uint8_t safepoint_count_base = 2;
  uint8_t range_count_base = 1;
  uint8_t range_gap_base = 6;
  uint8_t register_count_base = 2;
  uint8_t stack_count_base = 2;
  uint8_t untracked_count_base = 1;
  uint8_t register_base = 3;
  uint8_t register_delta_base = 2;
};

/// Offsets and sizes are in bytes.
struct PackedGcHeader {
  enum class Context : uint8_t { none, method_table, method_desc, this_object };

  bool is_slim = false;
  bool is_vararg = false;
  bool leaf_or_tail_calls = false;
  std::optional<uint32_t> return_kind;
  std::optional<uint32_t> prolog_size;
  std::optional<uint32_t> epilog_size;
  std::optional<int32_t> security_object;
  std::optional<int32_t> gs_cookie;
  std::optional<int32_t> psp_sym;
  Context context_kind = Context::none;
  int32_t context = 0;
  std::optional<uint32_t> edit_and_continue_size;
  std::optional<uint32_t> fixed_frame_size;
  std::optional<int32_t> reverse_pinvoke_frame;
  uint32_t outgoing_area = 0;
  /// If safepoints share their liveness vectors: for each vector in stored order, the first safepoint that has it.
  /// The JIT's order is that of a hash over slots that it then drops, so it cannot be worked out. May be left empty.
  std::vector<uint32_t> vector_order;

  bool operator==(const PackedGcHeader&) const = default;
};

/// Fills all of `info` but its `header`, for which see `describe_gc_header`.
PackedGcHeader decode_packed_gc_info(Bytes blob, const GcEncoding& encoding, const GcFormat& format, GcInfo& info);
/// Makes the choices of the runtime's gcinfoencoder.cpp. Slots must be in its order: registers, tracked stack slots,
/// then untracked ones, and in each group the interior and pinned ones before the rest, which ascend. Throws an Error
/// if the format cannot hold a value.
std::vector<uint8_t> encode_packed_gc_info(const PackedGcHeader& header, const GcInfo& info, const GcEncoding& encoding,
                                           const GcFormat& format);
/// Whether all that the packed format stores is equal.
bool same_packed_gc_info(const GcInfo& left, const GcInfo& right);
/// `blob` is exactly one.
RoundTrip round_trip_packed_gc_info(Bytes blob, const GcEncoding& encoding, const GcFormat& format);
/// Reads no further than it must.
uint32_t packed_gc_code_length(Bytes blob, const GcEncoding& encoding, const GcFormat& format);

void describe_gc_header(const PackedGcHeader& header, const GcEncoding& encoding, const Features& features,
                        std::vector<Property>& properties);

} // namespace r2rscope

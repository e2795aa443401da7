#pragma once

// The constants of packed GC info that are the same on every target (gcinfotypes.h and gcinfodecoder.h).

#include "formats/r2r/codec/gc_info.h"

#include <cstdint>

namespace r2rscope::packed_gc {

constexpr uint32_t flag_vararg = 0x001;
constexpr uint32_t flag_security_object = 0x002;
constexpr uint32_t flag_gs_cookie = 0x004;
constexpr uint32_t flag_psp_sym = 0x008;
constexpr uint32_t context_kind_mask = 0x030;
constexpr unsigned context_kind_shift = 4;
constexpr uint32_t flag_frame_register = 0x040;
constexpr uint32_t flag_leaf_or_tail_calls = 0x080;
constexpr uint32_t flag_edit_and_continue = 0x100;
constexpr uint32_t flag_reverse_pinvoke = 0x200;

constexpr uint32_t slot_interior = 1;
constexpr uint32_t slot_pinned = 2;

constexpr unsigned slim_return_kind_bits = 2;
constexpr unsigned epilog_size_base = 3;
constexpr unsigned outgoing_area_base = 3;
constexpr unsigned range_length_base = 6;
constexpr unsigned stack_slot_base = 6;
constexpr unsigned stack_delta_base = 4;
constexpr unsigned pointer_width_base = 3;
constexpr unsigned run_base = 2;
constexpr unsigned skip_base = 4;

/// Interruptible code is cut into chunks of 64 offsets.
constexpr unsigned chunk_size_log2 = 6;

/// A slot is a delta from the one before only if that one has no flags, and then it has none itself.
constexpr bool starts_run(size_t index, const GcSlot& previous) {
  return index == 0 || previous.interior || previous.pinned;
}

} // namespace r2rscope::packed_gc

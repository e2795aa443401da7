#pragma once

// Windows' x64 unwind records ("x64 exception handling" in Microsoft's documentation), which images for every system
// use. The runtime's win64unwind.h adds one operation for Unix.

#include "arch/unwind.h"
#include "base/address_map.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope::x64 {

struct RuntimeFunction {
  Rva begin{};
  Rva end{};
  Rva unwind{};

  bool operator==(const RuntimeFunction&) const = default;
};

enum class UnwindOp : uint8_t {
  push_nonvolatile,
  allocate_large,
  allocate_small,
  set_frame,
  save_nonvolatile,
  save_nonvolatile_far,
  epilog,
  spare,
  save_xmm,
  save_xmm_far,
  push_machine_frame,
  set_frame_large,
};

struct UnwindOperation {
  uint8_t prolog_offset = 0;
  UnwindOp op = UnwindOp::push_nonvolatile;
  /// The four-bit operand as stored; for pushes and saves, the register.
  uint8_t info = 0;
  /// A size or an offset, in bytes.
  uint32_t value = 0;

  bool operator==(const UnwindOperation&) const = default;
};

struct UnwindInfo {
  static constexpr uint8_t handler_flags = 3;
  static constexpr uint8_t chained_flag = 4;

  uint8_t version = 1;
  uint8_t flags = 0;
  uint8_t prolog_size = 0;
  /// 0 for none.
  uint8_t frame_register = 0;
  /// In bytes.
  uint8_t frame_offset = 0;
  /// The last instruction's comes first.
  std::vector<UnwindOperation> operations;
  std::optional<Rva> personality;
  /// The function whose frame this one continues, for cold code.
  std::optional<RuntimeFunction> parent;

  bool operator==(const UnwindInfo&) const = default;
};

UnwindInfo decode_unwind_info(Bytes record);
UnwindExtent measure_unwind_info(Bytes record);
/// Throws an Error if the format cannot hold a value.
std::vector<uint8_t> encode_unwind_info(const UnwindInfo& info);
Unwind describe(const UnwindInfo& info);

} // namespace r2rscope::x64

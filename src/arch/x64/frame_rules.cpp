// Unwind codes describe only the prolog. But the JIT ends every epilog with the prolog's pushes popped in reverse and
// then a return or a tail call, and uses those instructions nowhere else, so epilogs are found by their bytes.
// Numbers are those of the System V AMD64 ABI.

#include "arch/x64/frame_rules.h"

#include "arch/architecture.h"
#include "arch/intel_frames.h"
#include "arch/x64/unwind_info.h"
#include "arch/x64/x64.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <string>

namespace r2rscope::x64 {
namespace {

constexpr uint32_t slot_size = 8;
/// rbx and r12 to r15. A funclet leaves rbp alone.
constexpr RegisterSet unix_callee_saved = 0xf008;
/// Those, and rsi, rdi and xmm6 to xmm15.
constexpr RegisterSet windows_callee_saved = 0xffc0f0c8;

bool is_rex(uint8_t byte) { return (byte & 0xf0U) == 0x40; }

/// The size of the return or tail call at `offset`; 0 if there is none.
uint32_t exit_size(Bytes code, size_t offset) {
  const Bytes rest = code.from(offset);
  const auto byte = [&](size_t index) { return index < rest.size() ? rest.read<uint8_t>(index) : uint8_t{0}; };
  const auto jump = [&](uint32_t size, int64_t distance) {
    const int64_t target = static_cast<int64_t>(offset) + size + distance;
    return target <= 0 || static_cast<size_t>(target) >= code.size() ? size : 0;
  };
  switch (byte(0)) {
  case 0xc3: return 1;
  case 0xeb: return jump(2, static_cast<int8_t>(byte(1)));
  case 0xe9: return rest.size() >= 5 ? jump(5, rest.read<int32_t>(1)) : 0;
  case 0xff: return byte(1) == 0x25 ? 6 : 0;
  default: break;
  }
  // REX.W tells a tail call from a jump through a switch table.
  const bool is_indirect_jump = (byte(0) & 0xf8U) == 0x48 && byte(1) == 0xff && (byte(2) & 0x38U) == 0x20;
  return is_indirect_jump && rest.size() > ((byte(2) & 0xc7U) == 0xc4 || (byte(2) & 7U) != 4 ? 2U : 3U)
             ? 2 + modrm_size(rest, 2)
             : 0;
}

void apply_prolog(const UnwindInfo& info, bool is_inherited, FrameBuilder& frame) {
  for (const UnwindOperation& operation : std::views::reverse(info.operations)) {
    frame.at(is_inherited ? 0 : operation.prolog_offset);
    const Register frame_register{info.frame_register};
    switch (operation.op) {
    case UnwindOp::push_nonvolatile: frame.push(Register{operation.info}, slot_size); break;
    case UnwindOp::allocate_small:
    case UnwindOp::allocate_large: frame.set_depth(frame.depth() + operation.value); break;
    case UnwindOp::set_frame: frame.set_frame_pointer(frame_register, frame.depth() - info.frame_offset); break;
    case UnwindOp::set_frame_large: frame.set_frame_pointer(frame_register, frame.depth() - operation.value); break;
    case UnwindOp::save_nonvolatile:
    case UnwindOp::save_nonvolatile_far: frame.saved(Register{operation.info}, frame.depth() - operation.value); break;
    case UnwindOp::save_xmm:
    case UnwindOp::save_xmm_far:
      frame.saved(make_register(first_xmm + operation.info), frame.depth() - operation.value);
      break;
    default: fail(Problem::unsupported, "unwind info has an operation that the JIT does not use");
    }
  }
  frame.end_prolog();
}

/// The bytes that every epilog has just before its last instruction.
class EpilogPattern {
public:
  EpilogPattern(const UnwindInfo& info, const FrameBuilder& frame) : info_(info) {
    for (const UnwindOperation& operation : info.operations) {
      if (operation.op == UnwindOp::push_nonvolatile) {
        bytes_.append(operation.info >= 8 ? 1 : 0, '\x41'); // REX.B
        bytes_ += static_cast<char>(0x58 | (operation.info & 7));
        popped_ |= set_of(Register{operation.info});
        pushed_size_ += slot_size;
      }
    }
    pops_size_ = static_cast<uint32_t>(bytes_.size());
    rare_byte_ = bytes_.size() - 1;
    if (const int64_t allocated = frame.depth() - slot_size; bytes_.empty() && allocated > 0) {
      bytes_ = allocated <= INT8_MAX ? "\x48\x83\xc4" : "\x48\x81\xc4"; // add rsp
      for (unsigned shift = 0; shift < (allocated <= INT8_MAX ? 8 : 32); shift += 8) {
        bytes_ += static_cast<char>(allocated >> shift);
      }
      rare_byte_ = 2;
    }
  }

  void describe_all(Bytes code, size_t from, FrameBuilder& frame) const {
    const std::string_view text = code.chars();
    for (size_t at = from + rare_byte_;
         !bytes_.empty() && (at = text.find(bytes_[rare_byte_], at)) != std::string_view::npos;) {
      const size_t last = at - rare_byte_ + bytes_.size();
      const uint32_t size = text.substr(at - rare_byte_).starts_with(bytes_) ? exit_size(code, last) : 0;
      if (size > 0) {
        describe(static_cast<uint32_t>(last), size, frame);
      }
      at = size > 0 ? last + size + rare_byte_ : at + 1;
    }
  }

private:
  /// However the stack was released, that is done by the first pop.
  void describe(uint32_t last, uint32_t last_size, FrameBuilder& frame) const {
    uint32_t offset = last - pops_size_;
    frame.begin_exit(offset, last + last_size);
    frame.set_depth(slot_size + pushed_size_);
    for (RegisterSet rest = frame.saved_registers() & ~popped_; rest != 0; rest &= rest - 1) {
      frame.restored(static_cast<Register>(std::countr_zero(rest)));
    }
    for (const UnwindOperation& operation : info_.operations) {
      if (operation.op == UnwindOp::push_nonvolatile) {
        frame.at(offset += operation.info >= 8 ? 2 : 1);
        frame.pop(Register{operation.info}, slot_size);
      }
    }
    frame.end_exit();
  }

  const UnwindInfo& info_;
  std::string bytes_;
  /// The index of the byte to search for.
  size_t rare_byte_ = 0;
  uint32_t pops_size_ = 0;
  uint32_t pushed_size_ = 0;
  RegisterSet popped_ = 0;
};

class X64Abi final : public NativeAbi {
public:
  X64Abi()
      : NativeAbi({.elf = {.number = 62, .absolute32 = 10, .absolute64 = 1, .relative32 = 2},
                   .perf_map_token = 3,
                   .return_address = 16,
                   .return_address_size = slot_size,
                   .factors = {1, -8}}) {}

  uint32_t dwarf_register(Register reg) const override {
    constexpr std::array<uint8_t, 8> first_eight{0, 2, 1, 3, 7, 6, 4, 5};
    const unsigned number = raw(reg);
    if (number < first_xmm) {
      return number < first_eight.size() ? first_eight.at(number) : number;
    }
    return number < first_xmm + 16 ? number - first_xmm + 17 : number - first_xmm - 16 + 67;
  }

  void describe_frame(const FrameSource& function, FrameBuilder& frame) const override {
    UnwindInfo info = decode_unwind_info(function.addresses.at(function.unwind, "unwind info"));
    const bool is_chained = info.parent.has_value();
    if (is_chained) {
      info = decode_unwind_info(function.addresses.at(info.parent->unwind, "unwind info"));
    }
    // A funclet that saves nothing still uses its parent's registers as it likes.
    if (function.is_funclet && std::ranges::none_of(info.operations, [](const UnwindOperation& each) {
          return each.op == UnwindOp::push_nonvolatile;
        })) {
      frame.lost(function.target.os->is_windows() ? windows_callee_saved : unix_callee_saved);
    }
    apply_prolog(info, is_chained, frame);
    EpilogPattern(info, frame).describe_all(function.code.bytes, is_chained ? 0 : info.prolog_size, frame);
  }

  void step_thunk(Bytes instruction, FrameBuilder& frame) const override {
    if (is_push(instruction.from(is_rex(instruction.read<uint8_t>(0)) ? 1 : 0))) {
      frame.set_depth(frame.depth() + slot_size);
    }
  }
};

} // namespace

const NativeAbi& native_abi() {
  static const X64Abi instance;
  return instance;
}

} // namespace r2rscope::x64

// Unwind codes describe only the prolog. But the JIT ends every epilog with the prolog's pushes popped in reverse and
// then a return or a tail call, and uses those instructions nowhere else, so epilogs are found by their bytes.
// Numbers are those of the System V AMD64 ABI.

#include "arch/x64/frame_rules.h"

#include "arch/architecture.h"
#include "arch/intel_frames.h"
#include "arch/x64/unwind_info.h"
#include "arch/x64/x64.h"
#include "arch/zydis/encoding.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

namespace r2rscope::x64 {
namespace {

constexpr uint32_t slot_size = 8;
/// rbx and r12 to r15. A funclet leaves rbp alone.
constexpr RegisterSet unix_callee_saved = 0xf008;
/// Those, and rsi, rdi and xmm6 to xmm15.
constexpr RegisterSet windows_callee_saved = 0xf0c8 | (RegisterSet{0xffc0} << first_xmm);

constexpr uint8_t rex2 = 0xd5;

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
  if (!is_rex(byte(0)) && byte(0) != rex2) {
    return 0;
  }
  // The W bit tells a tail call from a jump through a switch table.
  const IntelEncoding last = IntelEncoding::read(rest.span(), true);
  return last.is_wide && last.is(0xff, 4) ? last.size : 0;
}

/// The instruction that undoes the push which ends at `end`, with the same prefix. APX has a hint in REX2, and a form
/// that takes two registers.
std::string pop_for(Bytes prolog, uint32_t end, unsigned reg, std::optional<unsigned> second) {
  constexpr uint32_t push2_size = 6;
  const auto before = [&](uint32_t distance) { return distance <= end ? prolog.read<uint8_t>(end - distance) : 0U; };
  const auto bytes = [](auto... values) { return std::string{static_cast<char>(values)...}; };
  if (second) {
    return bytes(0x62, reg >= 8 ? 0xd4 : 0xf4, (before(push2_size - 2) & 0x87U) | ((~*second & 15U) << 3U), 0x18, 0x8f,
                 0xc0 | (reg & 7));
  }
  if (before(3) == rex2 && before(2) == (8 | (reg >> 3))) {
    return bytes(rex2, before(2), 0x58 | (reg & 7));
  }
  return reg >= 8 ? bytes(0x41, 0x58 | (reg & 7)) : bytes(0x58 | reg);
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
  EpilogPattern(const UnwindInfo& info, Bytes prolog, const FrameBuilder& frame) {
    std::vector<UnwindOperation> pushes;
    std::ranges::copy_if(info.operations, std::back_inserter(pushes),
                         [](const UnwindOperation& each) { return each.op == UnwindOp::push_nonvolatile; });
    for (size_t index = 0; index < pushes.size(); ++index) {
      const UnwindOperation& last = pushes[index];
      const bool is_pair = index + 1 < pushes.size() && pushes[index + 1].prolog_offset == last.prolog_offset;
      const uint32_t end = last.prolog_offset <= prolog.size() ? last.prolog_offset : 0;
      bytes_ += is_pair ? pop_for(prolog, end, pushes[index + 1].info, last.info) : pop_for(prolog, end, last.info, {});
      for (const UnwindOperation& push : std::span(pushes).subspan(index, is_pair ? 2 : 1)) {
        pops_.push_back({Register{push.info}, static_cast<uint32_t>(bytes_.size())});
        popped_ |= set_of(Register{push.info});
      }
      index += is_pair ? 1 : 0;
    }
    pops_size_ = static_cast<uint32_t>(bytes_.size());
    rare_byte_ = bytes_.size() - 1;
    if (const int64_t allocated = frame.depth() - slot_size; bytes_.empty() && allocated > 0) {
      bytes_ = allocated <= INT8_MAX ? "\x48\x83\xc4" : "\x48\x81\xc4"; // add rsp
      for (unsigned shift = 0; shift < (allocated <= INT8_MAX ? 8U : 32U); shift += 8) {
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
    const uint32_t offset = last - pops_size_;
    frame.begin_exit(offset, last + last_size);
    frame.set_depth(slot_size * static_cast<int64_t>(1 + pops_.size()));
    for (RegisterSet rest = frame.saved_registers() & ~popped_; rest != 0; rest &= rest - 1) {
      frame.restored(static_cast<Register>(std::countr_zero(rest)));
    }
    for (const Pop& pop : pops_) {
      frame.at(offset + pop.end);
      frame.pop(pop.reg, slot_size);
    }
    frame.end_exit();
  }

  struct Pop {
    Register reg{};
    /// In `bytes_`.
    uint32_t end = 0;
  };

  std::vector<Pop> pops_;
  std::string bytes_;
  /// The index of the byte to search for.
  size_t rare_byte_ = 0;
  uint32_t pops_size_ = 0;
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
    if (number >= 16 && number < first_xmm) {
      return number - 16 + 130;
    }
    if (number < first_xmm) {
      return number < first_eight.size() ? first_eight.at(number) : number;
    }
    return number < first_xmm + 16 ? number - first_xmm + 17 : number - first_xmm - 16 + 67;
  }

  void describe_frame(const FrameSource& function, FrameBuilder& frame) const override {
    UnwindInfo info = decode_unwind_info(function.addresses.at(function.unwind, "unwind info"));
    const bool is_chained = info.parent.has_value();
    const Bytes prolog = is_chained ? function.addresses.find(info.parent->begin) : function.code.bytes;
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
    EpilogPattern(info, prolog, frame).describe_all(function.code.bytes, is_chained ? 0 : info.prolog_size, frame);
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

#include "arch/zydis/jump_tables.h"

#include "arch/zydis/encoding.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// How far the JIT puts a switch's bounds check from its dispatch, in instructions, with room to spare.
constexpr size_t reach = 16;

class SwitchReader {
public:
  SwitchReader(const Disassembler& code, ZydisMode mode, const AddressMap& addresses)
      : code_(code), all_(code.instructions()), mode_(mode), addresses_(addresses) {}

  ///     lea  rcx, [table]
  ///     mov  ecx, [rcx+rax*4]
  ///     lea  rdx, [start of the method]
  ///     add  rcx, rdx
  ///     jmp  rcx
  std::optional<JumpTable> read(size_t jump) const {
    if (jump < 4 || all_[jump - 4].use != TargetUse::address || all_[jump - 2].use != TargetUse::address ||
        code_.form(all_[jump - 3]).data_size != sizeof(uint32_t) ||
        !(decode(jump - 1).is(0x01) || decode(jump - 1).is(0x03))) {
      return std::nullopt;
    }
    JumpTable table{all_[jump - 4].target, sizeof(uint32_t), {}};
    const Bytes entries = addresses_.find(table.rva);
    const uint64_t most = std::min<uint64_t>(entries.count<uint32_t>(), case_count(jump - 4).value_or(UINT32_MAX));
    for (size_t index = 0; index < most; ++index) {
      const Rva target = all_[jump - 2].target + entries.element<uint32_t>(index);
      // No case goes to the prolog, so a zero is padding.
      if (code_.find(target) == nullptr || target == all_.front().rva) {
        break;
      }
      table.targets.push_back(target);
    }
    return table;
  }

private:
  /// The low four bits of a conditional jump's opcode.
  enum class Condition : uint8_t { below = 2, not_below = 3, not_above = 6, above = 7 };

  IntelEncoding decode(size_t index) const {
    return IntelEncoding::read(addresses_.find(all_[index].rva).span(), mode_ == ZydisMode::x64);
  }

  /// From the bounds check, which either falls into the dispatch or, seldom, jumps to it. The JIT may have removed it.
  std::optional<uint64_t> case_count(size_t dispatch) const {
    size_t block = dispatch;
    while (block > 0 && dispatch - block < reach && code_.form(all_[block - 1]).flow == Flow::next) {
      --block;
    }
    if (block > 0 && code_.form(all_[block - 1]).flow == Flow::branch) {
      return bound_checked_by(block - 1, Condition::above, Condition::not_below);
    }
    const size_t first = dispatch - std::min(dispatch, reach * reach);
    for (size_t index = first; index < std::min(all_.size(), dispatch + (reach * reach)); ++index) {
      if (all_[index].use == TargetUse::code && all_[index].target == all_[block].rva) {
        return bound_checked_by(index, Condition::not_above, Condition::below);
      }
    }
    return std::nullopt;
  }

  std::optional<uint64_t> bound_checked_by(size_t branch, Condition inclusive, Condition exclusive) const {
    const auto condition = static_cast<Condition>(decode(branch).opcode & 0xfU);
    const IntelEncoding compare = decode(branch - std::min<size_t>(branch, 1));
    const bool compares_with_constant =
        compare.is(0x3c) || compare.is(0x3d) || compare.is(0x80, 7) || compare.is(0x81, 7) || compare.is(0x83, 7);
    if (code_.form(all_[branch]).flow != Flow::branch || (condition != inclusive && condition != exclusive) ||
        !compares_with_constant) {
      return std::nullopt;
    }
    return static_cast<uint64_t>(compare.immediate.value) + (condition == inclusive ? 1 : 0);
  }

  const Disassembler& code_;
  const std::vector<Instruction>& all_;
  ZydisMode mode_;
  const AddressMap& addresses_;
};

} // namespace

std::optional<JumpTable> find_jump_table(const Disassembler& code, size_t jump, ZydisMode mode,
                                         const AddressMap& addresses) {
  return SwitchReader(code, mode, addresses).read(jump);
}

} // namespace r2rscope

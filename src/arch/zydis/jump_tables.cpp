#include "arch/zydis/jump_tables.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// How far the JIT puts a switch's bounds check from its dispatch, in instructions, with room to spare.
constexpr size_t reach = 16;

class SwitchReader {
public:
  SwitchReader(const Disassembler& code, const ZydisFormDecoder& decoder, const AddressMap& addresses)
      : code_(code), all_(code.instructions()), decoder_(decoder), addresses_(addresses) {}

  ///     lea  rcx, [table]
  ///     mov  ecx, [rcx+rax*4]
  ///     lea  rdx, [start of the method]
  ///     add  rcx, rdx
  ///     jmp  rcx
  std::optional<JumpTable> read(size_t jump) const {
    if (jump < 4 || all_[jump - 4].use != TargetUse::address || all_[jump - 2].use != TargetUse::address ||
        code_.form(all_[jump - 3]).data_size != sizeof(uint32_t) ||
        decode(jump - 1).decoded.mnemonic != ZYDIS_MNEMONIC_ADD) {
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
  ZydisInstruction decode(size_t index) const {
    ZydisInstruction instruction{};
    decoder_.decode(addresses_.find(all_[index].rva).span(), instruction);
    return instruction;
  }

  /// From the bounds check, which either falls into the dispatch or, seldom, jumps to it. The JIT may have removed it.
  std::optional<uint64_t> case_count(size_t dispatch) const {
    size_t block = dispatch;
    while (block > 0 && dispatch - block < reach && code_.form(all_[block - 1]).flow == Flow::next) {
      --block;
    }
    if (block > 0 && code_.form(all_[block - 1]).flow == Flow::branch) {
      return bound_checked_by(block - 1, ZYDIS_MNEMONIC_JNBE, ZYDIS_MNEMONIC_JNB);
    }
    const size_t first = dispatch - std::min(dispatch, reach * reach);
    for (size_t index = first; index < std::min(all_.size(), dispatch + (reach * reach)); ++index) {
      if (all_[index].use == TargetUse::code && all_[index].target == all_[block].rva) {
        return bound_checked_by(index, ZYDIS_MNEMONIC_JBE, ZYDIS_MNEMONIC_JB);
      }
    }
    return std::nullopt;
  }

  std::optional<uint64_t> bound_checked_by(size_t branch, ZydisMnemonic inclusive, ZydisMnemonic exclusive) const {
    const ZydisMnemonic condition = decode(branch).decoded.mnemonic;
    const ZydisInstruction compare = decode(branch - std::min<size_t>(branch, 1));
    if ((condition != inclusive && condition != exclusive) || compare.decoded.mnemonic != ZYDIS_MNEMONIC_CMP ||
        compare.operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      return std::nullopt;
    }
    return compare.operands[1].imm.value.u + (condition == inclusive ? 1 : 0);
  }

  const Disassembler& code_;
  const std::vector<Instruction>& all_;
  const ZydisFormDecoder& decoder_;
  const AddressMap& addresses_;
};

} // namespace

std::optional<JumpTable> find_jump_table(const Disassembler& code, size_t jump, const ZydisFormDecoder& decoder,
                                         const AddressMap& addresses) {
  return SwitchReader(code, decoder, addresses).read(jump);
}

} // namespace r2rscope

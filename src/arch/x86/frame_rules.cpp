// x86 has no unwind codes. GC info says how long the prolog is, where the epilogs start and, wherever there is no frame
// pointer, how many arguments lie on the stack. The steps of prologs and epilogs are read from their instructions, as
// the runtime's gc_unwind_x86.inl reads them. Numbers are those of the System V i386 ABI.

#include "arch/x86/frame_rules.h"

#include "arch/architecture.h"
#include "arch/intel_frames.h"
#include "arch/x86/gc_tables.h"

#include <algorithm>
#include <string>

namespace r2rscope::x86 {
namespace {

constexpr RegisterSet kept_by_callees = set_of(ebx) | set_of(esi) | set_of(edi);

/// `add esp` or `sub esp`, by the ModRM byte that tells them apart.
std::string stack_arithmetic(char modrm, uint32_t amount) {
  std::string bytes{amount <= INT8_MAX ? '\x83' : '\x81', modrm};
  for (unsigned shift = 0; shift < (amount <= INT8_MAX ? 8U : 32U); shift += 8) {
    bytes += static_cast<char>(amount >> shift);
  }
  return bytes;
}

class FrameReader {
public:
  FrameReader(const FrameSource& function, FrameBuilder& frame)
      : function_(function), code_(function.code.bytes), frame_(frame) {
    const Architecture& architecture = *function.target.architecture;
    const Bytes record = function.addresses.at(function.method_unwind, "GC info");
    const Bytes blob = record.from(architecture.unwinding().decode_unwind(record, function.target).size);
    decode_gc_tables(blob, function.target.features.gc, tables_);
    if (function.is_funclet || !has_frame_pointer()) {
      architecture.gc().decode_gc(blob, function.target, info_);
    }
  }

  void describe() {
    if (function_.offset > 0 && !function_.is_funclet) {
      fail(Problem::unsupported, "x86 code that is split in two has no frame rules");
    }
    const std::vector<uint32_t> epilogs = function_.is_funclet ? read_funclet() : read_prolog();
    frame_.end_prolog();
    auto change = std::ranges::upper_bound(info_.stack_depths, function_.offset, {}, &StackDepth::offset);
    const auto push_arguments_up_to = [&](size_t end) {
      for (; change != info_.stack_depths.end() && change->offset - function_.offset <= end; ++change) {
        frame_.at(std::max(position_, change->offset - function_.offset));
        frame_.set_depth(frame_.body().depth + change->bytes);
      }
    };
    for (const uint32_t start : epilogs) {
      if (start < position_ || start >= code_.size()) {
        code_.fail(0, "has an epilog at ", Hex{start}, " that is out of order or outside it");
      }
      push_arguments_up_to(start);
      read_epilog(start);
    }
    push_arguments_up_to(code_.size());
  }

private:
  bool has_frame_pointer() const { return tables_.header.has(GcHeader::ebp_frame | GcHeader::double_aligned); }

  /// Steps over these bytes if they come next.
  bool take(std::string_view bytes) {
    const bool found = code_.from(position_).starts_with(bytes);
    frame_.at(position_ += found ? static_cast<uint32_t>(bytes.size()) : 0);
    return found;
  }

  bool take_push(Register reg) { return take(std::string(1, static_cast<char>(0x50 + raw(reg)))); }

  /// It runs in its parent's frame and saves nothing. On Unix it aligns the stack.
  std::vector<uint32_t> read_funclet() {
    constexpr uint32_t padding = 12;
    frame_.lost(kept_by_callees);
    std::vector<uint32_t> epilogs;
    if (!function_.target.os->is_windows() && take(stack_arithmetic('\xec', padding))) {
      frame_.set_depth(word_size + padding);
      const std::string epilog = stack_arithmetic('\xc4', padding) + '\xc3';
      for (size_t at = 0; (at = code_.chars().find(epilog, at)) != std::string_view::npos; at += epilog.size()) {
        epilogs.push_back(static_cast<uint32_t>(at));
      }
    }
    return epilogs;
  }

  std::vector<uint32_t> read_prolog() {
    const GcHeader& header = tables_.header;
    const auto require = [&](bool found) {
      if (!found) {
        code_.fail(position_, "does not have the prolog that its GC info describes");
      }
    };
    if (has_frame_pointer()) {
      require(take_push(ebp));
      frame_.push(ebp, word_size);
      require(take("\x8b\xec")); // mov ebp, esp
      frame_.set_frame_pointer(ebp, frame_.depth());
    }
    const bool is_aligned = header.has(GcHeader::double_aligned);
    require(!is_aligned || take("\x83\xe4\xf8")); // and esp, -8
    for (const auto& [flag, reg] : {std::pair(GcHeader::saves_ebp, ebp), std::pair(GcHeader::saves_edi, edi),
                                    std::pair(GcHeader::saves_esi, esi), std::pair(GcHeader::saves_ebx, ebx)}) {
      if (header.has(flag) && (reg != ebp || !has_frame_pointer())) {
        require(take_push(reg));
        frame_.set_depth(frame_.depth() + word_size);
        is_aligned ? save_below_aligned_frame(reg) : frame_.saved(reg, frame_.depth());
      }
    }
    if (!has_frame_pointer() && header.frame_words > 0) {
      const uint32_t size = header.frame_words * word_size;
      require((size == word_size && take_push(Register{0})) || skip_past(stack_arithmetic('\xec', size)) ||
              skip_past("\x8b\xe0")); // push eax; or, after probing the stack, mov esp, eax
      frame_.set_depth(frame_.depth() + size);
    }
    return tables_.epilogs;
  }

  bool skip_past(std::string_view bytes) {
    const size_t at = code_.clip(0, tables_.header.prolog_size).chars().find(bytes, position_);
    position_ = at != std::string_view::npos ? static_cast<uint32_t>(at) : position_;
    return at != std::string_view::npos && take(bytes);
  }

  void save_below_aligned_frame(Register reg) {
    namespace op = dwarf::op;
    dwarf::Expression address({.address_size = word_size});
    address.at_register(raw(ebp), 0).add(op::const1s, -8).add(op::bit_and);
    frame_.saved(reg, address.add(op::lit, frame_.depth() - (int64_t{2} * word_size)).add(op::minus));
  }

  /// The size of the instruction at `offset` if it is one that comes before an epilog's last, or else 0.
  uint32_t step_size(uint32_t offset) const {
    const Bytes rest = code_.from(offset);
    const auto opcode = rest.read<uint8_t>(0);
    if ((opcode & 0xf8U) == 0x58) { // pop
      return 1;
    }
    if (opcode == 0x8b || opcode == 0x8d) { // mov, lea
      return 1 + modrm_size(rest, 1);
    }
    if (rest.starts_with("\x83\xc4") || rest.starts_with("\xc5\xf8\x77")) { // add esp; vzeroupper
      return 3;
    }
    return rest.starts_with("\x81\xc4") ? 6 : 0;
  }

  uint32_t exit_size(uint32_t offset) const {
    switch (code_.read<uint8_t>(offset)) {
    case 0xc3: return 1;
    case 0xeb: return 2;
    case 0xc2: return 3;
    case 0xe9: return 5;
    case 0xff: return 1 + modrm_size(code_, offset + 1);
    default: code_.fail(offset, "has an epilog with an instruction that the JIT does not use there");
    }
  }

  void read_epilog(uint32_t start) {
    uint32_t last = start;
    while (const uint32_t size = step_size(last)) {
      last += size;
    }
    position_ = last + exit_size(last);
    frame_.begin_exit(start, position_);
    for (uint32_t offset = start; offset < last; offset += step_size(offset)) {
      frame_.at(offset + step_size(offset));
      const auto opcode = code_.read<uint8_t>(offset);
      if ((opcode & 0xf8U) == 0x58) {
        const Register reg = make_register(opcode & 7U);
        // Whatever was done to esp before, the frame pointer is the last thing to be popped.
        frame_.set_depth(reg == ebp && has_frame_pointer() ? word_size : frame_.depth() - word_size);
        frame_.restored(reg);
      } else if (opcode == 0x83 || opcode == 0x81) {
        frame_.set_depth(frame_.depth() -
                         (opcode == 0x83 ? code_.read<int8_t>(offset + 2) : code_.read<int32_t>(offset + 2)));
      }
    }
    frame_.end_exit();
  }

  const FrameSource& function_;
  Bytes code_;
  FrameBuilder& frame_;
  GcTables tables_;
  GcInfo info_;
  /// The end of the prolog or of the latest epilog, as far as they have been read.
  uint32_t position_ = 0;
};

class X86Abi final : public NativeAbi {
public:
  X86Abi()
      : NativeAbi({.elf = {.number = 3, .has_addends = false, .absolute32 = 1, .relative32 = 2},
                   .perf_map_token = 4,
                   .return_address = 8,
                   .return_address_size = word_size,
                   .factors = {1, -4}}) {}

  uint32_t dwarf_register(Register reg) const override { return raw(reg) < 8 ? raw(reg) : raw(reg) - 8 + 21; }

  void describe_frame(const FrameSource& function, FrameBuilder& frame) const override {
    FrameReader(function, frame).describe();
  }

  void step_thunk(Bytes instruction, FrameBuilder& frame) const override {
    frame.set_depth(frame.depth() + (is_push(instruction) ? word_size : 0));
  }
};

} // namespace

const NativeAbi& native_abi() {
  static const X86Abi instance;
  return instance;
}

} // namespace r2rscope::x86

#include "analysis/verify/frame_checks.h"

#include <algorithm>
#include <utility>

namespace r2rscope {
namespace {

/// What a prolog's instructions make. Depths count down from the caller's stack pointer.
struct Frame {
  int64_t depth = 0;
  std::optional<int64_t> register_depth;
  RegisterSet saved = 0;
};

class FrameCheck {
public:
  FrameCheck(const MethodCode& method, const Target& target, std::optional<ArgumentShape> arguments, Findings& findings)
      : method_(method), body_(method.body()), target_(target), architecture_(*target.architecture),
        traits_(architecture_.traits()), arguments_(arguments), findings_(findings),
        declared_(body_.gc_bytes.empty() ? std::nullopt
                                         : architecture_.frames().declared_frame(body_.gc_bytes, target)) {}

  void run() {
    const Function& first = body_.functions.front();
    if (!first.has_unwind || body_.gc_bytes.empty()) {
      return;
    }
    for (const Function& function : body_.functions) {
      if (!declared_ && function.has_unwind && !function.unwind.is_fragment) {
        compare_codes(function);
      }
    }
    measure_frame(first);
    if (declared_) {
      compare_declared(*declared_);
    }
    check_variables();
    check_slots();
  }

private:
  static bool is_push(const UnwindCode& code) { return code.registers != 0 && !code.stack_offset; }

  uint32_t bytes_of(const UnwindCode& code) const {
    return code.bytes.value_or(is_push(code) ? traits_.pointer_size : 0);
  }

  bool describes(const UnwindCode& code, const FrameStep& step) const {
    if (code.registers == 0) {
      return bytes_of(code) == step.bytes && (step.bytes == 0 || step.registers == 0 || step.pushes_scratch);
    }
    return bytes_of(code) == step.bytes && code.registers == step.registers &&
           code.stack_offset.value_or(0) == step.stack_offset;
  }

  std::string names_of(RegisterSet registers) const {
    Text text;
    Separator space(" ");
    for (unsigned number = 0; number < max_registers; ++number) {
      if ((registers >> number & 1) != 0) {
        text << space << architecture_.register_name(make_register(number));
      }
    }
    return registers == 0 ? "no register" : text.str();
  }

  std::string effect(RegisterSet registers, uint32_t bytes, int32_t offset) const {
    return concat(names_of(registers), offset != 0 ? concat(" at offset ", offset) : "", " and ", bytes, " bytes");
  }

  /// Calls `visit(offset, size, step)` for each instruction of a function, until that returns false.
  template <class Visit> void for_each_step(const Function& function, const Visit& visit) const {
    PendingSizes pending{};
    for (uint32_t offset = 0; offset < function.code.size();) {
      const InstructionForm& form = method_.code().form(*method_.starting_at(function.offset + offset));
      const Bytes instruction = function.code.slice(offset, form.size);
      if (!visit(offset, form.size,
                 form.flow == Flow::next ? architecture_.frames().frame_step(instruction, pending) : FrameStep{})) {
        return;
      }
      offset += form.size;
    }
  }

  uint32_t prolog_size(const Function& function) const {
    const std::vector<UnwindCode>& codes = function.unwind.codes;
    if (declared_) {
      return declared_->prolog_size;
    }
    return codes.empty() ? 0 : codes.front().offset;
  }

  void compare_codes(const Function& function) {
    const std::vector<UnwindCode>& codes = function.unwind.codes;
    const uint32_t end = prolog_size(function);
    // The instruction after the last code must not allocate either, unless a frame register makes that harmless.
    const bool checks_next =
        body_.gc.frame_register == Register::none || (end == 0 && function.kind != FunctionKind::cold);
    auto code = codes.rbegin();
    std::optional<Rva> undescribed;
    for_each_step(function, [&](uint32_t offset, uint32_t size, const FrameStep& step) {
      const Rva rva = function.rva + offset;
      if (code != codes.rend() && code->offset == offset + size) {
        UnwindCode whole = *code++;
        // APX pushes two registers at once, and has a code for each.
        if (code != codes.rend() && code->offset == whole.offset && is_push(whole) && is_push(*code)) {
          whole.bytes = bytes_of(whole) + bytes_of(*code);
          whole.registers |= code++->registers;
        }
        if (!describes(whole, step)) {
          findings_.add(Check::prolog_mismatch, rva, "the unwind code ", whole.op, " is for ",
                        effect(whole.registers, bytes_of(whole), whole.stack_offset.value_or(0)),
                        ", but its instruction is for ", effect(step.registers, step.bytes, step.stack_offset));
        }
      } else if (step.allocates() && !undescribed) {
        undescribed = rva;
      } else if (step.ends_probe && undescribed) {
        findings_.add(Check::probe_without_unwind, *std::exchange(undescribed, {}),
                      "the loop that probes a large frame moves the stack pointer, but has no unwind code");
      }
      return offset + size < end + (checks_next ? 1 : 0);
    });
    if (undescribed) {
      findings_.add(Check::prolog_mismatch, *undescribed, "this instruction takes stack, but has no unwind code");
    }
    if (code != codes.rend()) {
      findings_.add(Check::prolog_mismatch, function.rva + code->offset, "the unwind code ", code->op,
                    " is out of order, or not at the end of an instruction");
    }
  }

  /// No unwind code need describe the setting of the frame register, nor the allocation that can follow it, whose size
  /// may take two instructions to load.
  void measure_frame(const Function& function) {
    constexpr unsigned most_idle = 2;
    const uint32_t end = prolog_size(function);
    const RegisterSet frame_register = set_of(body_.gc.frame_register);
    unsigned idle = 0;
    uint32_t last_allocation = 0;
    frame_.depth = traits_.return_address_size;
    for_each_step(function, [&](uint32_t offset, uint32_t size, const FrameStep& step) {
      const bool allocates = step.allocates() && (offset < end || (!declared_ && frame_.register_depth));
      idle = allocates || offset < end || !frame_.register_depth ? 0 : idle + 1;
      if (allocates) {
        frame_.depth += last_allocation = step.bytes;
        frame_.saved |= step.pushes_scratch ? 0 : step.registers;
      } else if (step.ends_probe) {
        frame_.depth -= last_allocation;
      } else if (step.points_register && step.registers == frame_register && !frame_.register_depth) {
        frame_.register_depth = frame_.depth - step.stack_offset;
      }
      return offset + size < end || (frame_register != 0 && idle <= most_idle);
    });
    if (frame_register != 0 && !frame_.register_depth) {
      findings_.add(Check::prolog_mismatch, function.rva, "the GC info has ", names_of(frame_register),
                    " as the frame register, but the prolog does not set it");
    }
  }

  void compare_declared(const DeclaredFrame& declared) {
    const auto bytes = static_cast<uint32_t>(frame_.depth - traits_.return_address_size);
    if (declared.bytes != bytes || declared.saved != frame_.saved) {
      findings_.add(Check::prolog_mismatch, body_.rva, "the GC header is for ",
                    effect(declared.saved, declared.bytes, 0), ", but the prolog is for ",
                    effect(frame_.saved, bytes, 0));
    }
  }

  /// How far above the caller's stack pointer the arguments can reach.
  int64_t argument_bytes() const {
    // The return buffer, the generic context, the continuation, and the home area that Windows always has.
    constexpr int64_t further_arguments = 4;
    if (declared_) {
      return declared_->argument_bytes.value_or(UINT32_MAX);
    }
    return arguments_ && arguments_->are_small ? (arguments_->count + further_arguments) * 8 : UINT32_MAX;
  }

  /// `position` counts up from the caller's stack pointer.
  bool holds(int64_t position, bool may_be_argument) const {
    const bool is_local = position >= -frame_.depth && position < -int64_t{traits_.return_address_size};
    return is_local || (may_be_argument && position >= 0 && position < argument_bytes());
  }

  bool holds(Register base, int64_t offset, bool may_be_argument) const {
    if (base == traits_.stack_pointer || base == Register::ambient_sp) {
      return holds(offset - frame_.depth, may_be_argument);
    }
    return base == body_.gc.frame_register &&
           (!frame_.register_depth || holds(offset - *frame_.register_depth, may_be_argument));
  }

  Register base_of(const Variable& variable) const {
    return architecture_.debug_register(variable.location.base, RegisterRole::base, target_);
  }

  bool holds(const Variable& variable, int32_t divisor) const {
    const bool is_argument = !arguments_ || std::cmp_less(variable.number, arguments_->count);
    if (location_operands(variable.location.kind).find('o') == std::string_view::npos) {
      return true;
    }
    const Register base = base_of(variable);
    const int32_t offset = variable.location.offset / divisor;
    // An argument's first place counts from the stack pointer as it is on entry.
    if (is_argument && variable.start == 0 && (base == traits_.stack_pointer || base == Register::none)) {
      return !traits_.locates_stack_arguments ||
             (base != Register::none && holds(int64_t{offset} - traits_.return_address_size, true));
    }
    return holds(base, offset, is_argument);
  }

  void check_variables() {
    const std::vector<Variable>& variables = body_.debug.variables;
    const auto outside = std::ranges::find_if(variables, [&](const Variable& each) { return !holds(each, 1); });
    if (outside == variables.end()) {
      return;
    }
    const int32_t unit = traits_.debug_stack_offset_unit;
    const std::string what =
        concat(body_.texts.view(body_.variable_names[static_cast<size_t>(outside - variables.begin())]), " is at ",
               architecture_.register_name(base_of(*outside)), Displacement{outside->location.offset},
               ", outside the frame of ", frame_.depth, " bytes");
    if (unit > 1 && std::ranges::all_of(variables, [&](const Variable& each) { return holds(each, unit); })) {
      findings_.add(Check::offsets_undivided, method_.address_of(outside->start), what,
                    ", because stack offsets were stored without being divided by ", unit);
    } else {
      findings_.add(Check::variable_outside_frame, method_.address_of(outside->start), what);
    }
  }

  void check_slots() {
    for (const GcSlot& slot : body_.gc.slots) {
      const bool from_caller = slot.base == GcSlot::Base::caller_sp;
      if (slot.base != GcSlot::Base::reg && !slot.pushed &&
          !(from_caller ? holds(slot.offset, true) : holds(slot.reg, slot.offset, true))) {
        findings_.add(Check::slot_outside_frame, body_.rva, "a GC slot is at ",
                      from_caller ? "caller.sp" : architecture_.register_name(slot.reg), Displacement{slot.offset},
                      ", outside the frame of ", frame_.depth, " bytes");
        return;
      }
    }
  }

  const MethodCode& method_;
  const MethodBody& body_;
  const Target& target_;
  const Architecture& architecture_;
  const ArchitectureTraits& traits_;
  std::optional<ArgumentShape> arguments_;
  Findings& findings_;
  std::optional<DeclaredFrame> declared_;
  Frame frame_;
};

} // namespace

void check_frame(const MethodCode& method, const Target& target, std::optional<ArgumentShape> arguments,
                 Findings& findings) {
  FrameCheck(method, target, arguments, findings).run();
}

} // namespace r2rscope

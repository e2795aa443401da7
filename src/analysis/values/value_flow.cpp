#include "analysis/values/value_flow.h"

#include "base/limits.h"

#include <algorithm>

namespace r2rscope {

ValueFlow::ValueFlow(const CodeSource& source, References& references)
    : types_(source), variables_(source, types_), interpreter_(source, references, types_) {}

void ValueFlow::follow(const MethodBody& body, const Disassembler& code) {
  const size_t count = code.instructions().size();
  if (types_.abi().read_operation == nullptr) {
    fail(Problem::unsupported, "r2rscope does not follow values on its target");
  }
  if (count == 0 || body.gc.header.empty()) {
    fail(Problem::damaged, "its values cannot be followed without its code and its GC info");
  }
  if (std::max(count, body.debug.variables.size()) > limits::followed_instructions) {
    fail(Problem::limit, "its values are not followed past the limit of ", limits::followed_instructions,
         " instructions");
  }
  code_ = &code;
  // Where an async method resumes, debug info has variables in the registers that they had before the await.
  trusts_only_writes_ = body.method.is_async_variant;
  work_left_ = limits::flow_work * (count + body.debug.variables.size());
  variables_.read(body);
  interpreter_.start(body, code, variables_);
  blocks_.find(body, code);
  find_declarations();
  settle();
  mark_bounds_checks();
}

void ValueFlow::count_work(size_t amount) {
  if (amount > work_left_) {
    fail(Problem::limit, "following its values takes more than the limit of ", limits::flow_work,
         " steps for each instruction");
  }
  work_left_ -= amount;
}

/// A variable is declared where its range starts, and again in each block that starts within that.
void ValueFlow::find_declarations() {
  declarations_.clear();
  const std::span<const CodeBlock> blocks = blocks_.all();
  const std::span<const DeclaredVariables::InRegister> variables = variables_.in_registers();
  for (uint32_t index = 0; index < variables.size(); ++index) {
    const DeclaredVariables::InRegister& variable = variables[index];
    if (variable.start < variable.end || variable.start == 0) {
      declarations_.push_back({variable.start, index});
    }
    for (auto block = std::ranges::upper_bound(blocks, variable.start, {}, &CodeBlock::offset);
         block != blocks.end() && block->offset < variable.end; ++block) {
      count_work(1);
      declarations_.push_back({block->offset, index});
    }
  }
  std::ranges::sort(declarations_, {}, [](const Declaration& each) { return std::pair(each.offset, each.variable); });
}

/// Blocks are taken in the order of their addresses, which is mostly that in which they run.
void ValueFlow::settle() {
  const std::span<const CodeBlock> blocks = blocks_.all();
  entries_.assign(blocks.size(), {});
  saved_.clear();
  first_waiting_ = CodeBlock::none;
  // The first block, and then each that no other leads to, such as a handler.
  for (uint32_t root = 0; root < blocks.size(); ++root) {
    if (entries_[root].is_reached || (root > 0 && blocks[root].is_padding)) {
      continue;
    }
    entries_[root] = {.is_reached = true, .is_waiting = true};
    waiting_count_ = 1;
    for (uint32_t next = root; waiting_count_ > 0; ++next) {
      count_work(1);
      next = next < blocks.size() ? next : std::exchange(first_waiting_, CodeBlock::none);
      if (entries_[next].is_waiting) {
        entries_[next].is_waiting = false;
        --waiting_count_;
        run(next);
      }
    }
    first_waiting_ = CodeBlock::none;
  }
}

void ValueFlow::run(uint32_t number) {
  const CodeBlock& block = blocks_.all()[number];
  count_work(block.end - block.first);
  running_ = number;
  interpreter_.state().restore(std::span(saved_).subspan(entries_[number].first, entries_[number].count));
  interpreter_.start_block(block);
  auto declaration = std::ranges::lower_bound(declarations_, block.offset, {}, &Declaration::offset);
  const std::span<const Instruction> instructions = code_->instructions();
  for (uint32_t index = block.first; index < block.end; ++index) {
    const uint32_t offset = block.offset + (instructions[index].rva - instructions[block.first].rva);
    for (; declaration != declarations_.end() && declaration->offset <= offset; ++declaration) {
      count_work(1);
      const DeclaredVariables::InRegister& variable = variables_.in_registers()[declaration->variable];
      const bool is_just_written =
          index > block.first && (interpreter_.operation(index - 1).writes & set_of(variable.reg)) != 0;
      if (!trusts_only_writes_ || index == 0 || is_just_written) {
        interpreter_.declare(variable);
      }
    }
    interpreter_.step(index, offset);
  }
  entries_[number].fails_range = interpreter_.has_failed_range();
  leave(block, number);
}

void ValueFlow::leave(const CodeBlock& block, uint32_t number) {
  // A call that throws is not always followed by a trap.
  const uint32_t next = block.falls_through && number + 1 < entries_.size() && !interpreter_.has_failed_range()
                            ? number + 1
                            : CodeBlock::none;
  const Operation::Kind last = interpreter_.operation(block.end - 1).kind;
  const bool is_equal_if_taken = last == Operation::Kind::branch_if_equal;
  flow_into(is_equal_if_taken ? next : block.target);
  MachineState& state = interpreter_.state();
  if (const Interpreter::Guard guard = interpreter_.guard_before(block.end - 1);
      (is_equal_if_taken || last == Operation::Kind::branch_if_unequal) && state[guard.object].is_reference() &&
      guard.type->kind != TypeKind::unknown) {
    Value object = state[guard.object];
    object.type = &more_exact(types_, *guard.type, *object.type);
    state.set(guard.object, object);
  }
  flow_into(is_equal_if_taken ? block.target : next);
  if (block.may_switch && interpreter_.facts()[block.end - 1].purpose <= Purpose::access) {
    std::ranges::for_each(blocks_.cases(), [&](uint32_t each) { flow_into(each); });
  }
}

void ValueFlow::flow_into(uint32_t number) {
  if (number == CodeBlock::none) {
    return;
  }
  count_work(1);
  Entry& entry = entries_[number];
  const MachineState& state = interpreter_.state();
  bool has_changed = !entry.is_reached;
  if (!entry.is_reached) {
    entry.is_reached = true;
    entry.first = static_cast<uint32_t>(saved_.size());
    state.save(saved_);
    entry.count = static_cast<uint32_t>(saved_.size()) - entry.first;
  } else {
    // What is known only ever shrinks, so it stays in its place.
    uint32_t kept = 0;
    for (const HeldValue& held : std::span(saved_).subspan(entry.first, entry.count)) {
      const Value& arriving = state[held.holder];
      const Value common = held.value == arriving ? arriving : either(types_, held.value, arriving);
      has_changed = has_changed || common != held.value;
      if (common.is_known()) {
        saved_[entry.first + kept++] = {held.holder, common};
      }
    }
    entry.count = kept;
  }
  if (has_changed && !std::exchange(entry.is_waiting, true)) {
    ++waiting_count_;
    first_waiting_ = number <= running_ ? std::min(first_waiting_, number) : first_waiting_;
  }
}

void ValueFlow::mark_bounds_checks() {
  // On Arm it takes some instructions to find the helper.
  constexpr uint32_t longest_failure = 7;
  const std::span<const CodeBlock> blocks = blocks_.all();
  const auto only_fails = [&](uint32_t number) {
    return number < blocks.size() && entries_[number].fails_range &&
           blocks[number].end - blocks[number].first <= longest_failure;
  };
  for (uint32_t number = 0; number < blocks.size(); ++number) {
    const CodeBlock& block = blocks[number];
    if (block.target != CodeBlock::none && block.falls_through &&
        (only_fails(block.target) || only_fails(number + 1))) {
      interpreter_.facts()[block.end - 1].purpose = Purpose::bounds_check;
    }
  }
}

Costs ValueFlow::costs() const {
  Costs costs;
  for (const InstructionFacts& each : facts()) {
    costs.count(each.purpose);
  }
  return costs;
}

} // namespace r2rscope

#include "arch/arm/address_tracker.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace r2rscope::arm {
namespace {

constexpr uint32_t no_join = 0;
constexpr uint32_t blank_join = 1;
/// Real methods settle in a few. After this many, joins keep nothing, which settles at once.
constexpr unsigned most_passes = 8;
/// Past this many joins in a method, further ones keep nothing.
constexpr size_t most_joins = size_t{1} << 15;

} // namespace

void AddressTracker::track(const Disassembler& code, std::span<const CodeRange> functions,
                           std::span<const Effect> effects, std::span<Instruction> instructions,
                           std::vector<JumpTable>& tables) {
  code_ = &code;
  effects_ = effects;
  instructions_ = instructions;
  join_of_.assign(instructions.size(), no_join);
  joins_.resize(blank_join + 1);
  resolved_.clear();
  switches_.clear();
  for (const CodeRange& function : functions) {
    forget_at(function.rva);
  }
  pass();
  read_tables(tables);
  for (unsigned passes = 1; needs_another_pass_ && passes <= most_passes; ++passes) {
    if (passes == most_passes) {
      std::ranges::replace_if(join_of_, [](uint32_t join) { return join != no_join; }, blank_join);
    }
    pass();
  }
}

void AddressTracker::pass() {
  for (const uint32_t index : resolved_) {
    instructions_[index].use = TargetUse::none;
  }
  resolved_.clear();
  parts_.clear();
  needs_another_pass_ = false;
  bool falls_through = false;
  for (uint32_t index = 0; index < instructions_.size(); ++index) {
    if (join_of_[index] != no_join) {
      if (falls_through) {
        flow_into(index);
      }
      const State& join = joins_[join_of_[index]];
      state_.known = join.known;
      for (uint32_t rest = join.known; rest != 0; rest &= rest - 1) {
        const auto reg = static_cast<size_t>(std::countr_zero(rest));
        state_.values[reg] = join.values[reg];
      }
    } else if (!falls_through) {
      state_.known = 0;
      join_of_[index] = blank_join;
    }
    const Instruction& instruction = instructions_[index];
    const InstructionForm& form = code_->form(instruction);
    step(index, form, effects_[instruction.form]);
    falls_through = form.flow == Flow::next || form.flow == Flow::call || form.flow == Flow::branch;
  }
}

void AddressTracker::step(uint32_t index, const InstructionForm& form, const Effect& effect) {
  Instruction& instruction = instructions_[index];
  if (form.memory_base != Register::none) {
    resolve_memory_operand(instruction, form);
  }
  const std::optional<Value> result = effect.kind == Effect::Kind::none ? std::nullopt : evaluate(index, effect);
  state_.known &= ~static_cast<uint32_t>(form.writes | (form.flow == Flow::call ? rules_.call_clobbers : 0));
  if (result && raw(effect.result) < tracked_registers) {
    state_.known |= 1U << raw(effect.result);
    state_.values[raw(effect.result)] = *result;
  }
  if (instruction.use != TargetUse::code) {
    return;
  }
  if (form.flow == Flow::call) {
    needs_another_pass_ |= forget_at(instruction.target) && instruction.target <= instruction.rva;
  } else if (const Instruction* target = code_->find(instruction.target)) {
    needs_another_pass_ |= flow_into(static_cast<size_t>(target - instructions_.data())) && target <= &instruction;
  }
}

const AddressTracker::Value* AddressTracker::value_in(Register reg) const {
  return (state_.known & set_of(reg)) != 0 ? &state_.values[raw(reg)] : nullptr;
}

std::optional<Rva> AddressTracker::address_in(Register reg) const {
  const Value* value = value_in(reg);
  if (value != nullptr && (value->kind == Value::Kind::page || value->kind == Value::Kind::address)) {
    return Rva{value->number};
  }
  if (value != nullptr && value->kind == Value::Kind::number && follows_absolute_addresses_) {
    return Rva{value->number - static_cast<uint32_t>(addresses_.preferred_base())};
  }
  return std::nullopt;
}

void AddressTracker::resolve_memory_operand(Instruction& instruction, const InstructionForm& form) {
  const std::optional<Rva> base = address_in(form.memory_base);
  if (!base) {
    return;
  }
  const auto index = static_cast<uint32_t>(&instruction - instructions_.data());
  instruction.use = TargetUse::memory;
  instruction.target = *base + static_cast<uint32_t>(form.memory_offset);
  resolved_.push_back(index);
  const Value& value = state_.values[raw(form.memory_base)];
  Instruction& origin = instructions_[value.origin];
  if (value.kind == Value::Kind::page) {
    parts_.push_back(index);
  } else if (origin.use == TargetUse::address && origin.target == instruction.target &&
             code_->form(origin).name_position == InstructionForm::no_position) {
    origin.use = TargetUse::none; // The use has the name, so the step before it need not.
  }
}

AddressTracker::Value AddressTracker::take_address(uint32_t index, Rva address) {
  Instruction& instruction = instructions_[index];
  if (instruction.use == TargetUse::none) {
    resolved_.push_back(index);
  }
  // Code whose address is taken, such as where a catch resumes, is reached by ways that we cannot see.
  const Rva as_code{raw(address) & ~uint32_t{rules_.code_address_bits}};
  needs_another_pass_ |= forget_at(as_code) && as_code <= instruction.rva;
  instruction.use = TargetUse::address;
  instruction.target = code_->find(as_code) != nullptr ? as_code : address;
  return {Value::Kind::address, raw(address), index};
}

std::optional<AddressTracker::Value> AddressTracker::evaluate(uint32_t index, const Effect& effect) {
  using enum Value::Kind;
  Instruction& instruction = instructions_[index];
  const Value* first = value_in(effect.first);
  const auto holds = [](const Value* value, Value::Kind kind) { return value != nullptr && value->kind == kind; };
  switch (effect.kind) {
  case Effect::Kind::page: parts_.push_back(index); return Value{page, raw(instruction.target), index};
  case Effect::Kind::address: return take_address(index, instruction.target);
  case Effect::Kind::set_low: return Value{low_half, effect.amount, index};
  case Effect::Kind::move: return first != nullptr ? std::optional(*first) : std::nullopt;
  case Effect::Kind::add_constant:
    if (holds(first, page)) {
      parts_.push_back(index);
      return take_address(index, Rva{first->number + effect.amount});
    }
    break;
  case Effect::Kind::set_high:
    return holds(first, low_half) ? std::optional(Value{number, first->number | (effect.amount << 16), index})
                                  : std::nullopt;
  case Effect::Kind::add_pc:
    if (holds(first, number)) {
      // The compilers keep the two halves together.
      if (first->origin > 0 && effects_[instructions_[first->origin - 1].form].kind == Effect::Kind::set_low) {
        parts_.insert(parts_.end(), {first->origin - 1, first->origin});
      }
      return take_address(index, instruction.rva + 4 + first->number);
    }
    break;
  case Effect::Kind::load_literal:
    if (const Bytes literal = addresses_.find(instruction.target);
        follows_absolute_addresses_ && literal.contains(0, rules_.pointer_size)) {
      return Value{number, literal.read<uint32_t>(0), index};
    }
    [[fallthrough]];
  case Effect::Kind::load_pointer:
    return instruction.use == TargetUse::memory ? std::optional(Value{loaded, raw(instruction.target), index})
                                                : std::nullopt;
  case Effect::Kind::load_entry:
    return holds(first, address) ? std::optional(Value{table_entry, first->number, index}) : std::nullopt;
  case Effect::Kind::add_registers:
    if (const Value* second = value_in(effect.second); holds(first, table_entry) && holds(second, address)) {
      return Value{table_target, first->number, second->number};
    }
    break;
  default: resolve_transfer(instruction, effect);
  }
  return std::nullopt;
}

void AddressTracker::resolve_transfer(Instruction& instruction, const Effect& effect) {
  const Value* value = value_in(effect.first);
  if (value == nullptr) {
    return;
  }
  if (effect.kind == Effect::Kind::dispatch) {
    if (value->kind == Value::Kind::address) {
      switches_.push_back(
          {Rva{value->number}, 0U - static_cast<uint32_t>(addresses_.preferred_base()) - rules_.code_address_bits});
    }
  } else if (value->kind == Value::Kind::table_target) {
    switches_.push_back({Rva{value->number}, value->origin});
  } else if (value->kind == Value::Kind::loaded || value->kind == Value::Kind::address) {
    const bool is_direct = value->kind == Value::Kind::address;
    instruction.use = is_direct ? TargetUse::code : TargetUse::memory;
    instruction.target = Rva{value->number & ~uint32_t{is_direct ? rules_.code_address_bits : uint8_t{0}}};
    resolved_.push_back(static_cast<uint32_t>(&instruction - instructions_.data()));
  }
}

/// Merges what is known now into a join. Returns whether that may have changed what is known there.
bool AddressTracker::flow_into(size_t index) {
  uint32_t& join = join_of_[index];
  if (join == no_join) {
    const bool keeps_nothing = state_.known == 0 || joins_.size() >= most_joins;
    join = keeps_nothing ? blank_join : static_cast<uint32_t>(joins_.size());
    if (!keeps_nothing) {
      joins_.push_back(state_);
    }
    return true;
  }
  State& there = joins_[join];
  uint32_t agreed = there.known & state_.known;
  for (uint32_t rest = agreed; rest != 0; rest &= rest - 1) {
    const auto reg = static_cast<unsigned>(std::countr_zero(rest));
    const Value& ours = state_.values[reg];
    const Value& theirs = there.values[reg];
    if (ours.kind != theirs.kind || ours.number != theirs.number ||
        (ours.kind == Value::Kind::table_target && ours.origin != theirs.origin)) {
      agreed &= ~(1U << reg);
    }
  }
  return std::exchange(there.known, agreed) != agreed;
}

/// Returns whether that is news.
bool AddressTracker::forget_at(Rva rva) {
  if (instructions_.empty() || rva < instructions_.front().rva || rva > instructions_.back().rva) {
    return false;
  }
  const Instruction* found = code_->find(rva);
  return found != nullptr &&
         std::exchange(join_of_[static_cast<size_t>(found - instructions_.data())], blank_join) != blank_join;
}

/// The JIT may have removed or moved a switch's bounds check, so a table ends at the next data that the method uses, or
/// at the first entry that is no instruction of the method.
void AddressTracker::read_tables(std::vector<JumpTable>& tables) {
  if (switches_.empty()) {
    return;
  }
  std::vector<Rva> starts{Rva{UINT32_MAX}};
  for (const Instruction& instruction : instructions_) {
    if (instruction.use != TargetUse::none) {
      starts.push_back(instruction.target);
    }
  }
  for (const Switch& each : switches_) {
    starts.push_back(each.table);
  }
  std::ranges::sort(starts);
  std::ranges::stable_sort(switches_, {}, &Switch::table);
  for (const Switch& each : switches_) {
    if (!tables.empty() && tables.back().rva == each.table) {
      continue;
    }
    JumpTable& table = tables.emplace_back(JumpTable{each.table, sizeof(uint32_t), {}});
    const Rva next = *std::upper_bound(starts.begin(), starts.end() - 1, each.table);
    const Bytes entries = addresses_.find(each.table).clip(0, next - each.table);
    for (size_t entry = 0; entry < entries.count<uint32_t>(); ++entry) {
      const Rva target{each.base + entries.element<uint32_t>(entry)};
      if (code_->find(target) == nullptr) {
        break;
      }
      table.targets.push_back(target);
      needs_another_pass_ |= forget_at(target);
    }
    // Zeros pad a table to the alignment of what follows.
    while (!table.targets.empty() && table.targets.back() == Rva{each.base}) {
      table.targets.pop_back();
    }
  }
}

} // namespace r2rscope::arm

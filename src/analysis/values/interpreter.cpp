#include "analysis/values/interpreter.h"

#include "base/limits.h"

#include <algorithm>
#include <bit>

namespace r2rscope {
namespace {

std::pair<Register, int32_t> slot_order(const Holder& slot) { return {slot.reg, slot.offset}; }

} // namespace

void Interpreter::FrameRanges::sort() {
  std::ranges::sort(ranges, {}, [](const auto& each) { return std::pair(slot_order(each.first), each.second); });
}

/// Variables do not overlap, so only the nearest range can hold it.
bool Interpreter::FrameRanges::contains(const Holder& slot) const {
  const auto after =
      std::ranges::upper_bound(ranges, slot_order(slot), {}, [](const auto& each) { return slot_order(each.first); });
  return after != ranges.begin() && after[-1].first.reg == slot.reg &&
         int64_t{slot.offset} - after[-1].first.offset < after[-1].second;
}

Interpreter::Interpreter(const CodeSource& source, References& references, TypeLoader& types)
    : types_(types), calls_(types.abi().calls), traits_(source.architecture().traits()),
      cells_(source, references, types) {}

void Interpreter::start(const MethodBody& body, const Disassembler& code, const DeclaredVariables& variables) {
  body_ = &body;
  code_ = &code;
  variables_ = &variables;
  instructions_ = code.instructions();
  frame_registers_ = set_of(traits_.stack_pointer) | set_of(body.gc.frame_register);
  prolog_size_ = body.prolog_size();
  cells_.start(variables.context());
  facts_.assign(instructions_.size(), {});
  accesses_.resize(std::max(accesses_.size(), 2 * (instructions_.size() + body.debug.variables.size())));
  read_operations(body);
}

void Interpreter::read_operations(const MethodBody& body) {
  if (std::exchange(generation_, code_->generation()) != code_->generation()) {
    forms_.clear();
  }
  forms_.resize(code_->form_count());
  for (const Instruction& instruction : instructions_) {
    __builtin_prefetch(&forms_[instruction.form]);
  }
  exposed_.ranges.clear();
  written_by_handlers_.ranges.clear();
  auto function = body.functions.begin();
  for (const Instruction& instruction : instructions_) {
    while (instruction.rva - function->rva >= function->code.size()) {
      ++function;
    }
    auto& [operation, is_read, is_plain] = forms_[instruction.form];
    if (!std::exchange(is_read, true)) {
      const InstructionForm& form = code_->form(instruction);
      const Bytes bytes = function->code.clip(instruction.rva - function->rva, form.size);
      operation = form.flow < Flow::undecoded ? types_.abi().read_operation(bytes.span(), form)
                                              : Operation{.writes = ~RegisterSet{0}, .writes_memory = true};
      const bool is_other = operation.kind == Operation::Kind::other && form.flow != Flow::call;
      is_plain = (is_other && operation.size == 0 && !operation.writes_memory) ||
                 operation.kind == Operation::Kind::branch_if_equal ||
                 operation.kind == Operation::Kind::branch_if_unequal;
    }
    if (!is_frame(operation.sum.base)) {
      continue;
    }
    const Holder slot{operation.sum.base, true, operation.sum.offset};
    if (operation.size == 0 && !is_frame(operation.registers[0])) {
      // Nothing says how large a temporary is.
      constexpr int64_t large_struct = 128;
      const DeclaredVariables::InFrame* variable = variables_->in_frame(slot.reg, slot.offset);
      exposed_.ranges.emplace_back(slot, variable != nullptr ? int64_t{variable->offset} + variable->size - slot.offset
                                                             : large_struct);
    } else if (operation.writes_memory && !body.clauses.empty() &&
               (function->kind == FunctionKind::funclet || body.functions.size() == 1)) {
      written_by_handlers_.ranges.emplace_back(slot, operation.size);
    }
  }
  exposed_.sort();
  written_by_handlers_.sort();
}

void Interpreter::start_block(const CodeBlock& block) {
  first_ = block.first;
  guard_ = {};
  conditional_count_ = 0;
  has_failed_range_ = has_moved_stack_ = false;
}

/// None unless it is certain which slot of the frame that is.
std::optional<Holder> Interpreter::slot_of(const Sum& sum) const {
  if (!is_frame(sum.base) || sum.index != Register::none) {
    return std::nullopt;
  }
  if (sum.base != traits_.stack_pointer) {
    return Holder{sum.base, true, sum.offset};
  }
  if (!traits_.pushes_arguments) {
    return has_moved_stack_ ? std::nullopt : std::optional(Holder{sum.base, true, sum.offset});
  }
  const std::optional<uint32_t> depth = body_->gc.stack_depth_at(offset_);
  return depth ? std::optional(Holder{sum.base, true, static_cast<int32_t>(static_cast<uint32_t>(sum.offset) - *depth)})
               : std::nullopt;
}

Value Interpreter::evaluate(const Sum& sum) const {
  if (sum.index == Register::none) {
    if (sum.base == Register::none) {
      return Value::constant(0) + Value::constant(sum.offset);
    }
    return sum.offset == 0 || !state_.is_known(sum.base) ? state_[sum.base]
                                                         : state_[sum.base] + Value::constant(sum.offset);
  }
  const bool is_one_register = sum.base == sum.index;
  const Value scaled = (state_[sum.index] * (sum.scale + (is_one_register ? 1 : 0))) + Value::constant(sum.offset);
  return sum.base == Register::none || is_one_register ? scaled : state_[sum.base] + scaled;
}

Value Interpreter::address_of(const Operation& operation) const {
  const Instruction& instruction = instructions_[index_];
  if (instruction.use != TargetUse::none) {
    const bool is_exact = instruction.use == TargetUse::memory || operation.size == 0;
    return is_exact ? Value::of(ValueKind::cell, instruction.target) : Value{};
  }
  if (!is_frame(operation.sum.base)) {
    return evaluate(operation.sum);
  }
  const std::optional<Holder> slot = slot_of(operation.sum);
  if (!slot) {
    return {};
  }
  const DeclaredVariables::InFrame* variable = variables_->in_frame(slot->reg, slot->offset);
  return variable != nullptr ? variable->address + Value::constant(slot->offset - variable->offset) : Value{};
}

const FieldAccess& Interpreter::touch(const Operation& operation, const Value& address, uint32_t size, uint32_t half) {
  FieldAccess& access = accesses_[(2 * index_) + half];
  access.locate(types_, half == 0 ? address : address + Value::constant(static_cast<int32_t>(size)), size);
  InstructionFacts& facts = facts_[index_];
  // The notes on variables say which one a whole slot is, and a string literal's cell names it.
  const bool is_telling =
      access.step_count > 0 || (address.origin_kind != Origin::Kind::none && !is_frame(operation.sum.base));
  const bool is_named = access.part == FieldAccess::Part::contents ? is_telling || address.kind == ValueKind::object
                                                                   : access.part != FieldAccess::Part::unknown;
  if (is_named && facts.accesses == half) {
    facts.purpose = size > 0 ? Purpose::access : Purpose::address;
    facts.accesses = static_cast<uint8_t>(half + 1);
    const Sum& sum = operation.sum;
    // The operand has the index only if the rest of it leads to the first element.
    if (access.element_size == sum.scale && sum.index != Register::none && sum.base != sum.index && half == 0) {
      FieldAccess first;
      first.locate(types_, state_[sum.base] + Value::constant(sum.offset), size);
      const bool starts_there =
          first.index == 0 || (first.index < 0 && first.address.stride == 0 && first.address.kind == ValueKind::by_ref);
      facts.index = starts_there && first.part == FieldAccess::Part::contents ? sum.index : Register::none;
    }
  }
  return access;
}

Value Interpreter::contents_of(const FieldAccess& access, uint32_t index) {
  const Origin origin{index, Origin::Kind::access};
  if (access.part == FieldAccess::Part::method_table) {
    return Value::of(ValueKind::method_table, nullptr).from(origin);
  }
  if (access.part != FieldAccess::Part::contents) {
    return {};
  }
  const TypeField* field = access.field();
  if (field != nullptr && field->is_boxed && access.up_to == nullptr) {
    return Value::of(ValueKind::object, field->type).from(origin);
  }
  if (field != nullptr && field->name == "_methodPtr" && field->owner->assembly->is_core_library) {
    return Value::of(ValueKind::delegate_entry, access.address.type).from(origin);
  }
  const Value held = Value::holding(access.type);
  if (!held.is_known()) {
    return {};
  }
  if (access.step_count > 0 || access.address.kind == ValueKind::object) {
    return held.from(origin);
  }
  // What a `ref` variable leads to goes by its name.
  return access.address.origin_kind == Origin::Kind::access ? held.from(origin) : held.from(access.address.origin());
}

Value Interpreter::load_slot(const Operation& operation, Holder slot, uint32_t size, uint32_t half) {
  const Value declared = contents_of(touch(operation, address_of(operation), size, half), (2 * index_) + half);
  slot.offset += static_cast<int32_t>(half * size);
  if (size != types_.pointer_size()) {
    return {};
  }
  const Value& stored = state_[slot];
  if (declared.is_reference() && stored.is_reference()) {
    const Value& named = says_more(stored, declared.origin()) ? stored : declared;
    return Value::of(ValueKind::object, &more_exact(types_, *stored.type, *declared.type)).from(named.origin());
  }
  return declared.is_known() ? declared : stored;
}

Value Interpreter::load(const Operation& operation, uint32_t size, uint32_t half) {
  if (const std::optional<Holder> slot = slot_of(operation.sum)) {
    return load_slot(operation, *slot, size, half);
  }
  const Value address = address_of(operation);
  if (address.is_address()) {
    return contents_of(touch(operation, address, size, half), (2 * index_) + half);
  }
  if (address.kind == ValueKind::cell && half == 0) {
    const CellMeaning& meaning = cells_.of(address.cell(), false);
    const bool is_data = meaning.value.is_known() && !meaning.is_lookup && meaning.call != CellMeaning::Call::statics;
    return is_data ? meaning.value : Value::of(ValueKind::cell_contents, address.cell());
  }
  // A dispatch cell or a P/Invoke's holds where to call.
  return address.kind == ValueKind::found_method && half == 0 ? address : Value{};
}

void Interpreter::forget_shared_slots() {
  if (!exposed_.ranges.empty()) {
    state_.forget_slots_if([&](const Holder& slot) { return exposed_.contains(slot); });
  }
}

void Interpreter::store(const Operation& operation) {
  const bool is_move = operation.kind == Operation::Kind::store && conditional_count_ == 0;
  const uint32_t count = is_move && operation.registers[1] != Register::none ? 2 : 1;
  const uint32_t size = operation.size / count;
  const Value address = size > 0 ? address_of(operation) : Value{};
  for (uint32_t half = 0; half < count && address.is_address(); ++half) {
    touch(operation, address, size, half);
  }
  std::optional<Holder> slot = size > 0 ? slot_of(operation.sum) : std::nullopt;
  if (!slot) {
    if (is_frame(operation.sum.base) && operation.sum.base != traits_.stack_pointer) {
      state_.forget_slots_if([](const Holder&) { return true; });
    } else if (address.kind != ValueKind::object) {
      forget_shared_slots();
    }
    return;
  }
  for (uint32_t half = 0; half < count; ++half, slot->offset += static_cast<int32_t>(size)) {
    const bool is_kept = is_move && size == types_.pointer_size() && !written_by_handlers_.contains(*slot);
    const Value& value = state_[operation.registers.at(half)];
    state_.store(*slot, size, types_.pointer_size(), is_kept && value.kind != ValueKind::number ? value : Value{});
  }
}

void Interpreter::compare(const Operation& operation) {
  const bool has_memory = operation.size > 0;
  Value first = has_memory ? load(operation, operation.size, 0) : state_[operation.registers[1]];
  Value second = state_[operation.registers[0]];
  if (first.kind != ValueKind::method_table) {
    std::swap(first, second);
  }
  if (first.kind != ValueKind::method_table || second.kind != ValueKind::type_handle ||
      first.origin_kind != Origin::Kind::access) {
    return;
  }
  const uint32_t reader = first.origin_index / 2;
  accesses_[size_t{2} * index_] = accesses_[first.origin_index];
  facts_[index_] = {.type = second.type, .purpose = Purpose::guard, .accesses = 1};
  // The register that the type was read through must still hold the object.
  constexpr uint32_t reach = 8;
  const Register object = this->operation(reader).sum.base;
  bool is_kept = reader >= first_ && reader <= index_ && index_ - reader < reach && !is_frame(object);
  for (uint32_t each = reader; is_kept && each < index_; ++each) {
    is_kept =
        (this->operation(each).writes & set_of(object)) == 0 && this->operation(each).kind != Operation::Kind::transfer;
  }
  guard_ = is_kept ? Guard{object, second.type, index_} : Guard{};
}

Value Interpreter::compute(const Operation& operation) {
  const Sum& sum = operation.sum;
  Value result;
  if (operation.kind == Operation::Kind::select) {
    const auto operand = [&](Register reg) { return reg != Register::none ? state_[reg] : Value::constant(0); };
    result = either(types_, operand(sum.base), operand(sum.index));
  } else if (operation.kind == Operation::Kind::product) {
    const auto is_factor = [](const Value& each) {
      return each.kind == ValueKind::number && each.stride == 0 && each.offset > 0;
    };
    const bool is_swapped = !is_factor(state_[operation.registers[1]]);
    const Value& factor = state_[is_swapped ? sum.index : operation.registers[1]];
    const Value scaled = is_factor(factor) ? state_[is_swapped ? operation.registers[1] : sum.index] *
                                                 static_cast<uint32_t>(factor.offset)
                                           : Value{};
    result = sum.base != Register::none ? state_[sum.base] + scaled : scaled;
  } else {
    result = address_of(operation);
  }
  if (operation.is_narrow && result.kind != ValueKind::number && result.kind != ValueKind::field_offset) {
    return {};
  }
  const bool is_copy = sum.index == Register::none && sum.offset == 0;
  // Where a class's own fields start is only a step towards one of them.
  const bool is_on_the_way =
      state_[sum.base].kind == ValueKind::field_offset || state_[sum.index].kind == ValueKind::field_offset;
  if (result.is_address() && !is_copy && !is_on_the_way && operation.kind != Operation::Kind::select) {
    touch(operation, result, 0, 0);
  }
  return result;
}

void Interpreter::interpret(uint32_t index, uint32_t offset) {
  using enum Operation::Kind;
  index_ = index;
  offset_ = offset;
  facts_[index] = {};
  const Operation& operation = this->operation(index);
  std::array<Value, 2> results;
  const bool is_pair = operation.registers[1] != Register::none;
  switch (operation.kind) {
  case sum:
  case product:
  case select: results[0] = compute(operation); break;
  case absolute:
    results[0] =
        instructions_[index].use != TargetUse::none ? address_of(operation) : Value::of(ValueKind::absolute, nullptr);
    break;
  case load:
    results[0] = this->load(operation, operation.size / (is_pair ? 2U : 1U), 0);
    results[1] = is_pair ? this->load(operation, operation.size / 2U, 1) : Value{};
    break;
  case compare: this->compare(operation); break;
  case transfer: this->transfer(operation); return;
  case condition: conditional_count_ = static_cast<uint32_t>(operation.sum.offset); return;
  default:
    if (operation.writes_memory) {
      this->store(operation);
    } else if (operation.size > 0) {
      this->load(operation, operation.size, 0);
    } else if (instructions_[index].use == TargetUse::address && std::has_single_bit(operation.writes)) {
      // Thumb adds the program counter last.
      state_.set(static_cast<Register>(std::countr_zero(operation.writes)), address_of(operation));
      return;
    } else if (code_->form(instructions_[index]).flow == Flow::call) {
      this->transfer(operation);
      return;
    }
  }
  if (operation.size > 0 && facts_[index].purpose != Purpose::guard) {
    note_null_check(operation);
  }
  finish(operation, results);
}

void Interpreter::note_null_check(const Operation& operation) {
  const Sum& sum = operation.sum;
  // No part of an object is a piece of the pointer to its method table.
  const bool reads_nothing = operation.size < types_.pointer_size() && sum.offset == 0 && sum.index == Register::none &&
                             state_[sum.base].is_reference();
  if ((operation.is_probe || reads_nothing) && !is_frame(sum.base)) {
    const bool is_named = state_[sum.base].is_reference();
    accesses_[size_t{2} * index_] = {.address = state_[sum.base]};
    facts_[index_] = {.purpose = Purpose::null_check, .accesses = static_cast<uint8_t>(is_named ? 1 : 0)};
  }
}

void Interpreter::finish(const Operation& operation, const std::array<Value, 2>& results) {
  const Value moved = operation.step != 0 ? state_[operation.sum.base] + Value::constant(operation.step) : Value{};
  state_.forget(operation.writes);
  if ((operation.writes & set_of(traits_.stack_pointer)) != 0) {
    // A prolog leaves it where the body's slots count from, and an epilog moves it away.
    has_moved_stack_ = offset_ >= prolog_size_;
  }
  if (conditional_count_ > 0) {
    --conditional_count_;
    return;
  }
  if (moved.is_address()) {
    state_.set(operation.sum.base, moved);
  }
  for (size_t half = 0; half < results.size(); ++half) {
    if (results.at(half).is_known() && !is_frame(operation.registers.at(half))) {
      state_.set(operation.registers.at(half), results.at(half));
    }
  }
}

/// `loc3` says less than where its value came from.
bool Interpreter::says_more(const Value& known, Origin declared) const {
  return declared.kind == Origin::Kind::variable && known.origin_kind != Origin::Kind::none &&
         body_->source.locals.empty() &&
         body_->debug.variables[declared.index].number >= std::ssize(body_->argument_names);
}

void Interpreter::declare(const DeclaredVariables::InRegister& variable) {
  Value declared = variable.value;
  if (variable.is_struct) {
    const uint32_t word = types_.pointer_size();
    const auto index = static_cast<uint32_t>((2 * (instructions_.size() + variable.variable)) + variable.word);
    accesses_[index].locate(types_, declared + Value::constant(static_cast<int32_t>(variable.word * word)), word);
    declared = contents_of(accesses_[index], index);
  }
  const Value& known = state_[variable.reg];
  if (!declared.is_address() || is_frame(variable.reg)) {
    return;
  }
  const bool keeps_origin = says_more(known, variable.value.origin());
  if (!known.is_known() || known.is_null()) {
    state_.set(variable.reg, declared);
  } else if (declared.is_reference() && known.is_reference()) {
    declared.type = &more_exact(types_, *known.type, *declared.type);
    state_.set(variable.reg, keeps_origin ? declared.from(known.origin()) : declared);
  } else if (declared.kind == ValueKind::by_ref && known.is_address() && !keeps_origin) {
    FieldAccess target;
    target.locate(types_, known, 0);
    if (target.type == declared.type) {
      state_.set(variable.reg, declared);
    }
  }
}

} // namespace r2rscope

// The interpreter's part for calls, and for jumps that leave the method.

#include "analysis/values/interpreter.h"

#include <algorithm>

namespace r2rscope {

/// Null unless the source stores a name for the instruction's target.
const CellMeaning* Interpreter::stored_meaning() const {
  const std::vector<TargetName>& names = body_->target_names;
  const auto found = std::ranges::lower_bound(names, offset_, {}, &TargetName::native);
  return found != names.end() && found->native == offset_ ? &CellMeanings::of_stored(*found->name) : nullptr;
}

void Interpreter::transfer(const Operation& operation) {
  const Instruction& instruction = instructions_[index_];
  const bool is_call = code_->form(instruction).flow == Flow::call;
  const CellMeaning* stored = stored_meaning();
  if (stored != nullptr && stored->call != CellMeaning::Call::other) {
    call(*stored, {});
  } else if (instruction.use == TargetUse::code || instruction.use == TargetUse::memory) {
    if (is_call || instruction.use == TargetUse::memory) {
      call(cells_.of(instruction.target, instruction.use == TargetUse::code), instruction.target);
    }
  } else if (operation.size > 0 && state_[operation.sum.base].kind == ValueKind::absolute) {
    call({.is_virtual = operation.sum.base == calls_.dispatch_cell}, {});
  } else {
    const Value callee = operation.size > 0 ? load(operation, operation.size, 0) : state_[operation.registers[0]];
    // Any other jump is a switch, or a tail call that nothing tells from one.
    if (is_call || callee.kind >= ValueKind::delegate_entry) {
      call_value(callee, operation);
    }
  }
}

void Interpreter::call_value(const Value& callee, const Operation& operation) {
  InstructionFacts& facts = facts_[index_];
  const Type* result = nullptr;
  if (callee.kind == ValueKind::cell_contents) {
    call(cells_.of(callee.cell(), false), callee.cell());
    return;
  }
  if (callee.kind == ValueKind::found_method) {
    const CellMeaning& meaning = cells_.of(callee.cell(), false);
    facts = {.cell = callee.cell(), .purpose = meaning.is_virtual ? Purpose::virtual_call : Purpose::call};
    result = meaning.type;
  } else if (callee.kind == ValueKind::delegate_entry) {
    const bool has_object = callee.origin_kind == Origin::Kind::access;
    accesses_[size_t{2} * index_] = {.address = has_object ? accesses_[callee.origin_index].address
                                                           : Value::of(ValueKind::object, callee.type)};
    facts = {.purpose = Purpose::delegate_call, .accesses = 1};
    result = TypeLoader::is_delegate(*callee.type) ? cells_.result_of_delegate(*callee.type) : nullptr;
  } else if (callee.kind != ValueKind::absolute) {
    facts.purpose = Purpose::pointer_call;
    facts.accesses = operation.size > 0 ? facts.accesses : 0;
  }
  state_.forget(calls_.clobbered);
  forget_shared_slots();
  give_result(result);
}

void Interpreter::call_barrier(bool copies) {
  FieldAccess& access = accesses_[size_t{2} * index_];
  access.locate(types_, copies ? Value{} : state_[calls_.barrier_destination], types_.pointer_size());
  facts_[index_] = {.purpose = Purpose::write_barrier,
                    .accesses = static_cast<uint8_t>(access.part == FieldAccess::Part::contents ? 1 : 0)};
  // Code reads no register that a barrier spoils, so only those that it moves on need be forgotten.
  state_.forget(copies ? calls_.moved_by_copying_barrier : set_of(calls_.barrier_destination));
  if (access.address.kind != ValueKind::object) {
    forget_shared_slots();
  }
}

Value Interpreter::allocate(const CellMeaning& meaning, const Type& type) {
  const bool is_general = meaning.type == nullptr;
  const bool boxes = meaning.call == CellMeaning::Call::box;
  const Type& object = types_.built_in(Element::object);
  // The instruction itself names the type that its cell has.
  facts_[index_] = {.type = is_general && &type != &object ? &type : nullptr,
                    .purpose = boxes || type.is_value_type() ? Purpose::box : Purpose::allocation};
  // A Nullable is boxed as its value.
  return Value::of(ValueKind::object, boxes && is_general ? &object : &type);
}

Value Interpreter::cast(const Value& object, const Type& type) {
  const Type& target = type.is_value_type() && !type.arguments.empty() ? types_.built_in(Element::object) : type;
  return object.is_reference()
             ? Value::of(ValueKind::object, &more_exact(types_, target, *object.type)).from(object.origin())
             : Value::of(ValueKind::object, &target);
}

/// Of a helper that is about one type.
Value Interpreter::result_for_type(const CellMeaning& meaning) {
  using Call = CellMeaning::Call;
  const Value& handle = state_[calls_.arguments[0]];
  const Type* type = meaning.type != nullptr || handle.kind != ValueKind::type_handle ? meaning.type : handle.type;
  const Type& known = type != nullptr && type->kind != TypeKind::unknown ? *type : types_.built_in(Element::object);
  if (meaning.call == Call::allocate || meaning.call == Call::box) {
    return allocate(meaning, known);
  }
  if (meaning.call == Call::cast) {
    return cast(state_[calls_.arguments.at(meaning.type != nullptr ? 0 : 1)], known);
  }
  if (meaning.call == Call::statics) {
    return {.type = &known, .kind = ValueKind::statics, .block = meaning.value.block};
  }
  if (!known.is_value_type()) {
    return {};
  }
  // Unboxing throws unless the object is such a box, which the code may go on to read itself.
  state_.retype(state_[calls_.arguments[1]], known);
  return Value::of(ValueKind::by_ref, &known);
}

void Interpreter::call(const CellMeaning& meaning, Rva cell) {
  using Call = CellMeaning::Call;
  facts_[index_] = {};
  Value result;
  switch (meaning.call) {
  case Call::write_barrier:
  case Call::copying_barrier: call_barrier(meaning.call == Call::copying_barrier); return;
  case Call::give: result = meaning.value; break;
  case Call::find_method: result = Value::of(ValueKind::found_method, cell); break;
  case Call::find_method_of_argument:
    result = state_[calls_.arguments[2]].kind == ValueKind::found_method ? state_[calls_.arguments[2]] : Value{};
    break;
  case Call::allocate:
  case Call::box:
  case Call::unbox:
  case Call::cast:
  case Call::statics: result = result_for_type(meaning); break;
  case Call::range_failure: has_failed_range_ = true; break;
  case Call::other:
  case Call::method:
    if (meaning.is_virtual) {
      facts_[index_] = {.cell = cell, .purpose = Purpose::virtual_call};
    }
  }
  state_.forget(calls_.clobbered);
  forget_shared_slots();
  state_.set(calls_.results[0], result);
  if (meaning.call == Call::method) {
    give_result(meaning.type);
  }
}

void Interpreter::give_result(const Type* type) {
  if (type == nullptr || type->kind != TypeKind::structure) {
    state_.set(calls_.results[0], Value::holding(type));
    return;
  }
  const uint32_t word = types_.pointer_size();
  const uint32_t words = calls_.results[1] != Register::none ? 2 : 1;
  const uint32_t size = types_.size_of(*type);
  for (uint32_t half = 0; size <= words * word && (half + 1) * word <= size; ++half) {
    FieldAccess& access = accesses_[(2 * index_) + half];
    // Its own accesses may still be needed to name the delegate.
    if (half < facts_[index_].accesses) {
      return;
    }
    access.locate(types_, Value::of(ValueKind::by_ref, type) + Value::constant(static_cast<int32_t>(half * word)),
                  word);
    const Value held = contents_of(access, (2 * index_) + half);
    // Which register holds the second word depends on what the first is.
    if (!held.is_address()) {
      return;
    }
    state_.set(calls_.results.at(half), held);
  }
}

} // namespace r2rscope

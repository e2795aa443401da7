#include "analysis/values/declared_variables.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// As debug info numbers the argument that an async variant is resumed with.
constexpr int32_t continuation_number = -4;

std::pair<Register, int32_t> frame_order(const DeclaredVariables::InFrame& each) { return {each.base, each.offset}; }

} // namespace

void DeclaredVariables::read(const MethodBody& body) {
  owner_ = &types_.unknown();
  method_arguments_.clear();
  declared_.clear();
  in_registers_.clear();
  in_frame_.clear();
  // What is read before any damage stands.
  succeeds([&] { read_types(body); });
  const std::vector<Variable>& variables = body.debug.variables;
  for (uint32_t index = 0; index < variables.size(); ++index) {
    const int32_t number = variables[index].number;
    const bool is_continuation = number == continuation_number && body.method.is_async_variant;
    if (const Type* type = is_continuation ? &types_.continuation() : type_of(number);
        type != nullptr && type->kind >= TypeKind::structure) {
      place(variables[index], index, *type);
    }
  }
  std::ranges::sort(in_frame_, {},
                    [](const InFrame& each) { return std::pair(frame_order(each), each.address.origin_index); });
  in_frame_.erase(std::ranges::unique(in_frame_, {}, frame_order).begin(), in_frame_.end());
}

void DeclaredVariables::read_types(const MethodBody& body) {
  const MemberReference method = source_.instance_of(body.method, store_);
  const bool is_defined = table_of(method.token) == Table::method_def && !body.method.is_resumption_stub;
  TypeAssembly* assembly = is_defined ? types_.assemblies().of_module(method.module) : nullptr;
  if (assembly == nullptr) {
    return;
  }
  owner_ = method.owner.count > 0 ? &types_.resolve(store_[method.owner].front(), {})
                                  : &types_.resolve(*assembly, assembly->assembly->owner_of(method.token), {});
  method_arguments_ = types_.resolve(store_[method.arguments], {});
  if (method.unboxing_stub) {
    return;
  }
  const auto add_all = [&](Types stored) {
    for (TypeList each = store_[stored]; !each.empty(); each = each.rest()) {
      declared_.push_back(&types_.resolve(each.front(), context()));
    }
  };
  const MethodSignature signature =
      read_method_signature(assembly->assembly->member_signature(method.token), assembly->index, store_);
  if (signature.has_this) {
    declared_.push_back(owner_->is_value_type() ? &types_.by_ref_to(*owner_) : owner_);
  }
  add_all(signature.parameters);
  const auto is_local = [&](const Variable& each) { return each.number >= std::ssize(declared_); };
  if (std::ranges::any_of(body.debug.variables, is_local)) {
    if (const std::optional<IlBody> il = source_.originals().il(body.method)) {
      add_all(il->local_types(assembly->metadata(), assembly->index, store_));
    }
  }
}

void DeclaredVariables::place(const Variable& variable, uint32_t index, const Type& type) {
  const Target& target = source_.target();
  const Location& location = variable.location;
  const Origin origin{index, Origin::Kind::variable};
  const Value address = Value::of(ValueKind::by_ref, &type).from(origin);
  const bool is_struct = type.kind == TypeKind::structure;
  const auto add_register = [&](uint32_t number, const Value& value, bool is_part, uint8_t word) {
    const Register reg = target.architecture->debug_register(number, RegisterRole::value, target);
    in_registers_.push_back({variable.start, variable.end, index, reg, word, is_part, value});
  };
  if (location.kind == LocationKind::reg && !is_struct) {
    add_register(location.reg, Value::holding(&type).from(origin), false, 0);
  } else if (location.kind == LocationKind::reg_by_ref && is_struct) {
    add_register(location.reg, address, false, 0);
  } else if (location.kind == LocationKind::reg && types_.size_of(type) == types_.pointer_size()) {
    add_register(location.reg, address, true, 0);
  } else if (location.kind == LocationKind::reg_reg && types_.size_of(type) == 2 * types_.pointer_size()) {
    add_register(location.reg, address, true, 0);
    add_register(location.second_reg, address, true, 1);
  } else if (variable.start > 0 &&
             (location.kind == LocationKind::stack || location.kind == LocationKind::stack_by_ref)) {
    // Where an argument is during the prolog counts from a stack pointer that then moves.
    const Register stored = target.architecture->debug_register(location.base, RegisterRole::base, target);
    const ArchitectureTraits& traits = target.architecture->traits();
    if (stored == traits.stack_pointer && traits.pushes_arguments) {
      return;
    }
    const Type& held = location.kind == LocationKind::stack ? type : types_.by_ref_to(type);
    in_frame_.push_back({stored == Register::ambient_sp ? traits.stack_pointer : stored, location.offset,
                         types_.size_of(held), Value::of(ValueKind::by_ref, &held).from(origin)});
  }
}

const DeclaredVariables::InFrame* DeclaredVariables::in_frame(Register base, int32_t offset) const {
  const auto after = std::ranges::upper_bound(in_frame_, std::pair(base, offset), {}, frame_order);
  if (after == in_frame_.begin()) {
    return nullptr;
  }
  const InFrame& found = after[-1];
  return found.base == base && int64_t{offset} - found.offset < found.size ? &found : nullptr;
}

} // namespace r2rscope

#include "export/variables.h"

#include "analysis/listing/places.h"

#include <algorithm>
#include <tuple>

namespace r2rscope {

using dwarf::Attribute;
namespace op = dwarf::op;

Variables::Variables(const ExportContext& context)
    : context_(context), types_(context), frame_base_(context.encoding), location_(context.encoding) {
  frame_base_.add(op::call_frame_cfa);
}

void Variables::start_unit(dwarf::Unit& unit) {
  unit_ = &unit;
  types_.start_unit(unit);
}

void Variables::start_method(const Method& method, const MethodBody& body, const FrameBuilder& frame) {
  body_ = &body;
  frame_ = frame.body();
  names_.clear();
  declarations_.clear();
  lives_.clear();
  locals_by_name_.clear();
  own_types_.clear();
  parameter_count_ = 0;
  result_.reset();
  const Assembly* assembly = context_.image.modules().find(method.module);
  if (assembly == nullptr || method.is_resumption_stub || table_of(method.token) != Table::method_def) {
    return;
  }
  declare_parameters(method, *assembly);
  parameter_count_ = static_cast<uint32_t>(declarations_.size());
  const bool has_locals = std::ranges::any_of(body.debug.variables, [&](const Variable& each) {
    return std::cmp_greater_equal(each.number, parameter_count_);
  });
  const std::optional<IlBody> il = has_locals ? context_.image.originals().il(method) : std::nullopt;
  add_lives(il ? il->local_types(assembly->metadata(), method.module, own_types_) : Types{});
}

void Variables::declare_parameters(const Method& method, const Assembly& assembly) {
  // A name that was stored was not printed from the instance.
  const bool is_stored = context_.image.traits().stores_names;
  const MemberReference instance = is_stored ? context_.image.instance_of(method, instance_types_) : body_->reference;
  const TypeStore& instance_types = is_stored ? instance_types_ : body_->reference_types;
  const TypeNode declarer{Element::class_type, method.module, raw(assembly.owner_of(method.token))};
  const TypeNode& owner = instance.owner.count > 0 ? instance_types[instance.owner].front() : declarer;
  types_.start_method(assembly, method,
                      owner.element == Element::generic_instance ? TypeList::children_of(owner).rest() : TypeList(),
                      instance_types[instance.arguments]);
  const auto declare = [&](dwarf::Die type) {
    const size_t start = names_.size();
    if (declarations_.size() >= body_->argument_names.size()) {
      fail(Problem::damaged, "its parameters have no names");
    }
    names_.append(body_->texts, body_->argument_names[declarations_.size()]);
    declarations_.push_back({names_.since(start), type});
  };
  const MethodSignature signature =
      read_method_signature(assembly.member_signature(method.token), method.module, own_types_);
  // A debugger would look for a struct by C's rules and a layout that we do not know.
  if (const TypeNode& result = own_types_[signature.result].front();
      (result.element > Element::void_type && result.element <= Element::by_ref) ||
      result.element == Element::class_type || result.element == Element::object || result.element == Element::vector) {
    result_ = types_.of(result);
  }
  if (signature.has_this) {
    declare(types_.pointer_to_object(owner));
  }
  for (TypeList each = own_types_[signature.parameters]; !each.empty(); each = each.rest()) {
    declare(types_.of(each.front()));
  }
}

/// Optimised code mixes the instructions of scopes, so scopes are left out. Locals of one name and type are then one
/// variable with many places, and a name that returns with another type gets a number.
uint32_t Variables::declare_local(std::string_view name, dwarf::Die type) {
  const auto next = static_cast<uint32_t>(declarations_.size());
  uint32_t& known = locals_by_name_[name];
  const bool is_new = known == KeyIndex::absent;
  if (is_new) {
    known = next;
  } else if (declarations_[known].type == type) {
    return known;
  }
  const size_t start = names_.size();
  names_ << name;
  if (!is_new) {
    names_ << '_' << next - parameter_count_;
  }
  declarations_.push_back({names_.since(start), type});
  return next;
}

void Variables::add_lives(Types locals) {
  const std::vector<Variable>& variables = body_->debug.variables;
  local_types_.clear();
  for (TypeList each = own_types_[locals]; !each.empty(); each = each.rest()) {
    local_types_.push_back(&each.front());
  }
  const auto name_of = [&](size_t index) { return body_->texts.view(body_->variable_names[index]); };
  for (uint32_t index = 0; index < variables.size(); ++index) {
    const Variable& variable = variables[index];
    if (variable.number < 0) {
      continue;
    }
    auto declaration = static_cast<uint32_t>(variable.number);
    if (declaration >= parameter_count_) {
      const uint32_t slot = declaration - parameter_count_;
      const bool continues =
          index > 0 && variables[index - 1].number == variable.number && name_of(index - 1) == name_of(index);
      declaration = continues
                        ? lives_.back().declaration
                        : declare_local(name_of(index),
                                        slot < local_types_.size() ? types_.of(*local_types_[slot]) : types_.word());
    }
    // Without a prolog, the range in which an argument arrives is empty. It is there at the first instruction.
    const bool is_arriving = declaration < parameter_count_ && variable.start == 0;
    lives_.push_back({declaration, variable.start, std::max(variable.end, is_arriving ? 1U : 0U), index});
  }
  const auto order = [](const Life& each) { return std::tuple(each.declaration, each.start, each.variable); };
  if (!std::ranges::is_sorted(lives_, {}, order)) {
    std::ranges::sort(lives_, {}, order);
  }
}

void Variables::describe(const Stretch& stretch, dwarf::Die function) {
  unit_->set_expression(function, Attribute::frame_base, frame_base_);
  if (result_ && stretch.kind != StretchKind::funclet) {
    unit_->set_reference(function, Attribute::type, *result_);
  }
  auto first = lives_.begin();
  for (uint32_t index = 0; index < declarations_.size(); ++index) {
    const auto last = std::find_if(first, lives_.end(), [&](const Life& each) { return each.declaration != index; });
    const std::span<const Life> lives(std::exchange(first, last), last);
    const bool is_parameter = index < parameter_count_;
    if (is_parameter || std::ranges::any_of(lives, [&](const Life& each) {
          return each.start < stretch.offset + stretch.code.size && each.end > stretch.offset;
        })) {
      const dwarf::Die entry = unit_->add(function, is_parameter ? dwarf::Tag::formal_parameter : dwarf::Tag::variable);
      unit_->set_shared_text(entry, Attribute::name, names_.view(declarations_[index].name));
      unit_->set_reference(entry, Attribute::type, declarations_[index].type);
      add_locations(entry, lives, stretch);
    }
  }
}

void Variables::add_locations(dwarf::Die entry, std::span<const Life> lives, const Stretch& stretch) {
  dwarf::ListTable* list = nullptr;
  for (const Life& life : lives) {
    const Variable& variable = body_->debug.variables[life.variable];
    const uint32_t start = std::max(life.start, stretch.offset);
    const uint32_t end = std::min(life.end, stretch.offset + stretch.code.size);
    if (start < end && encode_location(variable)) {
      list = list != nullptr ? list : &unit_->begin_locations(entry, Attribute::location);
      list->add({context_.address(stretch.code.rva + (start - stretch.offset)), end - start}, location_);
    }
  }
  if (list != nullptr) {
    list->end_list();
  }
}

/// False if the place is not known.
bool Variables::encode_location(const Variable& variable) {
  const Place place = Place::of(variable.location, context_.image.target());
  const auto in_register = [&](Register reg) {
    const bool is_known = set_of(reg) != 0;
    if (is_known) {
      const uint32_t number = context_.abi.dwarf_register(reg);
      place.indirect ? location_.at_register(number, 0) : location_.in_register(number);
    }
    return is_known;
  };
  const auto on_stack = [&] { return encode_stack_slot(place.base, variable); };
  const auto then = [&](const dwarf::Operation& operation, const auto&... operands) {
    location_.add(operation, operands...);
    return true;
  };
  const auto piece = [&] { return then(op::piece, context_.encoding.address_size); };
  location_.clear();
  switch (variable.location.kind) {
  case LocationKind::reg:
  case LocationKind::reg_by_ref:
  case LocationKind::reg_float: return in_register(place.reg);
  // The 32-bit JITs give any floating-point register this way.
  case LocationKind::x87_stack:
    return in_register(context_.image.architecture().debug_register(
        static_cast<uint32_t>(place.offset), RegisterRole::float_value, context_.image.target()));
  case LocationKind::stack:
  case LocationKind::stack_pair: return on_stack();
  case LocationKind::stack_by_ref: return on_stack() && then(op::deref);
  case LocationKind::reg_reg: return in_register(place.reg) && piece() && in_register(place.second_reg) && piece();
  case LocationKind::reg_stack: return in_register(place.reg) && piece() && on_stack() && piece();
  case LocationKind::stack_reg: return on_stack() && piece() && in_register(place.reg) && piece();
  default: return false;
  }
}

/// The stack pointer moves and the CFA does not, so what counts from the one is made to count from the other.
bool Variables::encode_stack_slot(Register base, const Variable& variable) {
  const int32_t offset = variable.location.offset;
  // In a prolog, Arm64's base is the JIT's own number for the stack pointer, which debug info does not define.
  const bool is_stack_pointer = base == context_.image.architecture().traits().stack_pointer || base == Register::none;
  std::optional<int64_t> from_cfa;
  if (is_stack_pointer && variable.start == 0 && std::cmp_less(variable.number, parameter_count_)) {
    from_cfa = context_.abi.entry_argument(offset, frame_);
  } else if (base == Register::ambient_sp) {
    from_cfa = offset - frame_.depth;
  } else if (set_of(base) != 0) {
    location_.at_register(context_.abi.dwarf_register(base), offset);
    return true;
  }
  if (from_cfa) {
    location_.add(op::fbreg, *from_cfa);
  }
  return from_cfa.has_value();
}

} // namespace r2rscope

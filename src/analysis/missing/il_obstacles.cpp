#include "analysis/missing/il_obstacles.h"

#include <utility>

namespace r2rscope {
namespace {

/// Nesting of inlinees that is searched.
constexpr unsigned inlining_depth = 4;
/// The JIT inlines nothing longer unless it is asked to.
constexpr size_t inlined_il_size = 100;

} // namespace

bool only_throws(const IlBody& il) {
  for (uint32_t offset = 0; il.clauses.empty() && offset < il.code.size();) {
    const IlInstruction instruction = il.instruction_at(offset);
    if (instruction.opcode->flow == IlFlow::branch || instruction.opcode->flow == IlFlow::jump) {
      return false;
    }
    if (instruction.opcode->name == "throw") {
      return true;
    }
    offset = instruction.end();
  }
  return false;
}

std::optional<Token> definition_of(const Assembly& assembly, Token type) {
  if (table_of(type) != Table::type_spec) {
    return table_of(type) == Table::type_def || table_of(type) == Table::type_ref ? std::optional(type) : std::nullopt;
  }
  TypeStore types;
  ByteReader reader(assembly.metadata().blob(column::type_spec_signature, row_of(type)).as("type signature"));
  const Types read = types.read(reader, {}, {});
  const TypeNode& node = types[read].front();
  return node.element == Element::generic_instance ? std::optional(TypeList::children_of(node).front().token())
                                                   : std::nullopt;
}

IlObstacles::IlObstacles(const R2rImage& image, ModuleIndex module, UnstableTypes& unstable)
    : image_(image), module_(module), assembly_(*image.modules().find(module)), unstable_(unstable) {}

std::optional<Obstacle> IlObstacles::find(Token method, const IlBody& il, unsigned depth) {
  const std::vector<IlInstruction> instructions = il.instructions();
  std::optional<Obstacle> best;
  const IlInstruction* previous = nullptr;
  for (const IlInstruction& instruction : instructions) {
    const std::optional<Obstacle> found = obstacle_at(std::exchange(previous, &instruction), instruction);
    if (found && (!best || found->certainty < best->certainty)) {
      best = {found->reason, found->certainty, method, instruction};
    }
  }
  for (auto each = instructions.begin(); each != instructions.end() && !best && depth < inlining_depth; ++each) {
    if (each->opcode->flow == IlFlow::call && each->opcode->operand == IlOperand::method) {
      best = of_inlinee(generic_method_of(each->token()), depth);
    }
  }
  return best;
}

std::optional<Obstacle> IlObstacles::obstacle_at(const IlInstruction* previous, const IlInstruction& instruction) {
  const std::string_view name = instruction.opcode->name;
  const std::string_view prefix =
      previous != nullptr && previous->opcode->flow == IlFlow::prefix ? previous->opcode->name : "";
  if (prefix == "tail." || name == "jmp") {
    return Obstacle{Reason::tail_call, Certainty::always};
  }
  if (name == "refanyval" || name == "refanytype") {
    return Obstacle{Reason::runtime_helper, Certainty::always};
  }
  if (name.starts_with("unbox") && table_of(instruction.token()) == Table::type_spec) {
    // This takes a handle for the type argument, for which the assembly may have no token.
    const std::optional<Token> type = definition_of(assembly_, instruction.token());
    const bool is_nullable = type && assembly_.type_name(*type).text == "System.Nullable";
    return is_nullable ? std::optional(Obstacle{Reason::boxing, Certainty::seldom}) : std::nullopt;
  }
  if (instruction.opcode->operand == IlOperand::signature) {
    return of_call_site(instruction.token());
  }
  if (instruction.opcode->operand != IlOperand::method) {
    return std::nullopt;
  }
  if (prefix == "constrained.") {
    return of_constrained_call(previous->token(), instruction);
  }
  const auto known = calls_.find(instruction.token());
  return known != calls_.end() ? known->second : calls_[instruction.token()] = of_call(instruction.token());
}

std::optional<Obstacle> IlObstacles::of_constrained_call(Token type, const IlInstruction& call) {
  const std::optional<Token> definition = definition_of(assembly_, type);
  if (call.opcode->name != "callvirt") {
    return Obstacle{Reason::static_virtual, definition ? Certainty::sometimes : Certainty::usually};
  }
  // A struct that does not override one of these is boxed, and a later version of it might override it.
  const std::optional<Token> owner = definition_of(assembly_, assembly_.owner_of(generic_method_of(call.token())));
  const bool may_be_inherited = owner && assembly_.type_name(*owner).text == "System.Object";
  return may_be_inherited && definition && table_of(type) != Table::type_def
             ? std::optional(Obstacle{Reason::boxing, Certainty::sometimes})
             : std::nullopt;
}

std::optional<Obstacle> IlObstacles::of_call(Token callee) {
  const Token method = generic_method_of(callee);
  const Token parent = assembly_.owner_of(method);
  const std::optional<Token> owner = definition_of(assembly_, parent);
  types_.clear();
  const MethodSignature signature = read_method_signature(assembly_.member_signature(method), module_, types_);
  if (signature.is_vararg) {
    return Obstacle{Reason::varargs, Certainty::always};
  }
  for (TypeList each = types_[signature.parameters]; !each.empty(); each = each.rest()) {
    if (const std::optional<Reason> reason = unstable_.of(each.front())) {
      return Obstacle{*reason, *reason == Reason::unstable_layout ? Certainty::usually : Certainty::sometimes};
    }
  }
  std::optional<Reason> reason = unstable_.of(types_[signature.result].front());
  reason = reason || !owner ? reason : unstable_.of_owner(*owner);
  return reason ? std::optional(Obstacle{*reason, Certainty::seldom}) : std::nullopt;
}

std::optional<Obstacle> IlObstacles::of_call_site(Token signature) {
  constexpr uint8_t convention_mask = 0x0f;
  const Bytes blob = assembly_.metadata().blob(column::stand_alone_signature, row_of(signature));
  const bool is_managed = (blob.read<uint8_t>(0) & convention_mask) == 0;
  return is_managed ? std::nullopt : std::optional(Obstacle{Reason::pinvoke, Certainty::sometimes});
}

/// Most obstacles only stop the inlining. A vector or a 128-bit integer is found to be one later than that.
std::optional<Obstacle> IlObstacles::of_inlinee(Token callee, unsigned depth) {
  constexpr uint32_t no_inlining = 0x008;
  constexpr uint32_t aggressive_inlining = 0x100;
  if (table_of(callee) != Table::method_def) {
    return std::nullopt;
  }
  if (const auto [known, is_new] = inlinees_.emplace(callee, std::nullopt); !is_new) {
    return known->second;
  }
  const uint32_t flags = assembly_.metadata().value(column::method_impl_flags, row_of(callee));
  const std::optional<IlBody> il = image_.originals().stored_il(module_, callee);
  if (!il || (flags & no_inlining) != 0 || ((flags & aggressive_inlining) == 0 && il->code.size() > inlined_il_size)) {
    return std::nullopt;
  }
  std::optional<Obstacle> found = find(callee, *il, depth + 1);
  if (!found || (found->reason != Reason::vector_t && found->reason != Reason::hardware_intrinsics &&
                 found->reason != Reason::unstable_layout)) {
    return std::nullopt;
  }
  found->certainty = Certainty::sometimes;
  return inlinees_[callee] = found;
}

Token IlObstacles::generic_method_of(Token method) const {
  return table_of(method) == Table::method_spec ? assembly_.metadata().token(column::method_spec_method, row_of(method))
                                                : method;
}

} // namespace r2rscope

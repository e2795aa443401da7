#include "sources/process/il_calls.h"

#include "formats/metadata/signature.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>

namespace r2rscope {
namespace {

/// How many values an instruction adds to the stack (ECMA-335 partition III), by the first stem that its name has.
int plain_stack_change(std::string_view name) {
  using Stem = std::pair<std::string_view, int>;
  // clang-format off
  constexpr auto stems = std::to_array<Stem>({
    {"ldelem", -1}, {"ldind", 0}, {"ldfld", 0}, {"ldobj", 0}, {"ldlen", 0}, {"ldvirtftn", 0}, {"ld", 1},
    {"stelem", -3}, {"stind", -2}, {"stfld", -2}, {"stobj", -2}, {"st", -1},
    {"dup", 1}, {"arglist", 1}, {"sizeof", 1}, {"pop", -1}, {"switch", -1}, {"brfalse", -1}, {"brtrue", -1},
    {"beq", -2}, {"bge", -2}, {"bgt", -2}, {"ble", -2}, {"blt", -2}, {"bne", -2},
    {"add", -1}, {"sub", -1}, {"mul", -1}, {"div", -1}, {"rem", -1}, {"and", -1}, {"or", -1}, {"xor", -1}, {"sh", -1},
    {"ceq", -1}, {"cgt", -1}, {"clt", -1}, {"cpobj", -2}, {"initobj", -1}, {"cpblk", -3}, {"initblk", -3},
  });
  // clang-format on
  const auto* found = std::ranges::find_if(stems, [&](const Stem& stem) { return name.starts_with(stem.first); });
  return found != stems.end() ? found->second : 0;
}

Token without_arguments(const Assembly& assembly, Token method) {
  return table_of(method) == Table::method_spec ? assembly.metadata().token(column::method_spec_method, row_of(method))
                                                : method;
}

struct IlEffect {
  int stack_change = 0;
  /// Even if it leaves values on the stack.
  bool ends_statement = false;
};

IlEffect effect_of_call(const Assembly& assembly, const IlInstruction& call) {
  const bool is_indirect = call.opcode->operand == IlOperand::signature;
  TypeStore types;
  const MethodSignature signature =
      read_method_signature(is_indirect ? assembly.metadata().blob(column::stand_alone_signature, row_of(call.token()))
                                        : assembly.member_signature(without_arguments(assembly, call.token())),
                            {}, types);
  const auto arguments = static_cast<int>(signature.parameters.count);
  if (call.opcode->name == "newobj") {
    return {1 - arguments, true};
  }
  const TypeNode* result = &types[signature.result].front();
  while (result->element == Element::required_modifier || result->element == Element::optional_modifier) {
    result = &TypeList::children_of(*result).front();
  }
  const bool is_void = result->element == Element::void_type;
  return {(is_void ? 0 : 1) - arguments - (signature.has_this ? 1 : 0) - (is_indirect ? 1 : 0), is_void};
}

/// For each start of a block, the depth of the stack there, as far as it is known before the walk.
std::unordered_map<uint32_t, std::optional<int>> find_blocks(const IlBody& il,
                                                             const std::vector<IlInstruction>& instructions) {
  std::unordered_map<uint32_t, std::optional<int>> blocks;
  for (const IlInstruction& instruction : instructions) {
    for (uint32_t index = 0; index < instruction.target_count(); ++index) {
      blocks.try_emplace(instruction.target(index));
    }
    if (instruction.opcode->flow == IlFlow::branch) {
      blocks.try_emplace(instruction.end());
    }
  }
  for (const ExceptionClause& clause : il.clauses) {
    blocks[clause.handler_start] = (clause.flags & (ExceptionClause::finally | ExceptionClause::fault)) != 0 ? 0 : 1;
    if ((clause.flags & ExceptionClause::filter) != 0) {
      blocks[clause.type_or_filter] = 1;
    }
  }
  return blocks;
}

} // namespace

CalleeKey CalleeKey::of(const Assembly& assembly, Token method) {
  method = without_arguments(assembly, method);
  TypeStore types;
  const MethodSignature signature = read_method_signature(assembly.member_signature(method), {}, types);
  const std::string_view name = assembly.member_name(method);
  return {name.substr(name.rfind('.') + 1), signature.parameters.count, signature.generic_count, signature.has_this};
}

/// One pass is enough: code that only a later branch reaches must start with an empty stack (ECMA-335 III.1.7.5).
std::vector<IlCall> find_il_calls(const Assembly& assembly, const IlBody& il) {
  const std::vector<IlInstruction> instructions = il.instructions();
  auto blocks = find_blocks(il, instructions);
  std::vector<IlCall> calls;
  IlCall next;
  int depth = 0;
  bool follows_prefix = false;
  bool follows_boundary = false;
  for (const IlInstruction& instruction : instructions) {
    const IlOpcode& opcode = *instruction.opcode;
    const auto block = blocks.find(instruction.offset);
    depth = block != blocks.end() ? block->second.value_or(depth) : depth;
    next.offset = instruction.offset;
    next.start = follows_prefix ? next.start : instruction.offset;
    if (!follows_prefix && (depth == 0 || follows_boundary || block != blocks.end())) {
      next.statement = instruction.offset;
      next.stack_is_empty = depth == 0;
    }
    if (opcode.flow == IlFlow::call && opcode.operand == IlOperand::method) {
      next.callee = CalleeKey::of(assembly, instruction.token());
      calls.push_back(next);
    }
    const IlEffect effect = opcode.flow == IlFlow::call
                                ? effect_of_call(assembly, instruction)
                                : IlEffect{plain_stack_change(opcode.name), opcode.name == "nop"};
    follows_boundary = effect.ends_statement;
    depth = opcode.name.starts_with("leave") ? 0 : depth + effect.stack_change;
    for (uint32_t index = 0; index < instruction.target_count(); ++index) {
      blocks[instruction.target(index)] = depth;
    }
    depth = opcode.flow == IlFlow::jump || opcode.flow == IlFlow::stop ? 0 : depth;
    follows_prefix = opcode.flow == IlFlow::prefix;
  }
  return calls;
}

} // namespace r2rscope

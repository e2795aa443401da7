#include "analysis/missing/assembly_uses.h"

#include "base/limits.h"

#include <algorithm>

namespace r2rscope {

AssemblyUses::AssemblyUses(const Image& image, ModuleIndex module)
    : image_(image), module_(module), assembly_(*image.modules().find(module)) {
  Diagnostics not_asked_about;
  std::unordered_set<Token> read;
  for (const Method& method : image.methods().all()) {
    if (used_.size() == assembly_.metadata().rows(Table::assembly_ref)) {
      break;
    }
    if (method.module == module && table_of(method.token) == Table::method_def && read.insert(method.token).second) {
      not_asked_about.attempt([&] { add_method(method.token); });
    }
  }
  used_by_compiled_code_ = used_;
}

std::optional<std::string_view> AssemblyUses::unused_by_compiled_code(Token method) {
  seen_ = {};
  used_.clear();
  add_method(method);
  const auto found = std::ranges::find_if(used_, [&](uint32_t row) { return !used_by_compiled_code_.contains(row); });
  return found != used_.end() ? std::optional(assembly_.metadata().string(column::assembly_ref_name, *found))
                              : std::nullopt;
}

void AssemblyUses::add_method(Token method) {
  add_token(method, 0);
  const std::optional<IlBody> il = image_.sources().stored_il(module_, method);
  if (!il) {
    return;
  }
  TypeStore types;
  const Types locals = il->local_types(assembly_.metadata(), module_, types);
  add_types(types[locals], 0);
  for (const IlInstruction& instruction : il->instructions()) {
    if (instruction.opcode->operand >= IlOperand::method) {
      add_token(instruction.token(), 0);
    }
  }
}

void AssemblyUses::add_token(Token token, unsigned depth) {
  constexpr uint8_t field_signature_mark = 0x06;
  if (row_of(token) == 0 || depth > limits::signature_depth || !seen_.insert(token).second) {
    return;
  }
  const Metadata& metadata = assembly_.metadata();
  const uint32_t row = row_of(token);
  TypeStore types;
  const auto add_stored = [&](ByteReader reader, uint32_t count) {
    const Types read = types.read(reader, module_, module_, count);
    add_types(types[read], depth);
  };
  switch (table_of(token)) {
  case Table::assembly_ref: used_.insert(row); break;
  case Table::type_ref: add_token(metadata.token(column::type_ref_scope, row), depth + 1); break;
  case Table::type_def: add_token(metadata.token(column::type_def_base, row), depth + 1); break;
  case Table::type_spec: add_stored(ByteReader(metadata.blob(column::type_spec_signature, row)), 1); break;
  case Table::method_spec: {
    add_token(metadata.token(column::method_spec_method, row), depth + 1);
    ByteReader reader(metadata.blob(column::method_spec_arguments, row), 1);
    const uint32_t count = read_compressed(reader);
    add_stored(reader, count);
    break;
  }
  case Table::field:
  case Table::method_def:
  case Table::member_ref:
    add_token(assembly_.owner_of(token), depth + 1);
    if (const Bytes blob = assembly_.member_signature(token); blob.read<uint8_t>(0) == field_signature_mark) {
      add_stored(ByteReader(blob, 1), 1);
    } else {
      const MethodSignature signature = read_method_signature(blob, module_, types);
      add_types(types[signature.result], depth);
      add_types(types[signature.parameters], depth);
    }
    break;
  default: break;
  }
}

void AssemblyUses::add_types(TypeList types, unsigned depth) {
  for (; !types.empty(); types = types.rest()) {
    for (const TypeNode& node : std::span(&types.front(), types.front().extent)) {
      if (node.element == Element::class_type || node.element == Element::value_type) {
        add_token(node.token(), depth + 1);
      }
    }
  }
}

} // namespace r2rscope

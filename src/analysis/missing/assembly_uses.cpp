#include "analysis/missing/assembly_uses.h"

#include "base/limits.h"

#include <algorithm>

namespace r2rscope {

AssemblyUses::AssemblyUses(const R2rImage& image, ModuleIndex module)
    : image_(image), module_(module), assembly_(*image.modules().find(module)) {
  std::set<Token> read;
  for (const Method& method : image.methods().all()) {
    if (used_by_compiled_code_.size() == assembly_.metadata().rows(Table::assembly_ref)) {
      break;
    }
    if (method.module == module && table_of(method.token) == Table::method_def && read.insert(method.token).second) {
      // Code can mention a type without the compiler's having loaded it.
      succeeds([&] { visit_method(method.token, Need::find); });
    }
  }
  is_in_compiled_code_ = false;
  visited_.clear();
}

std::optional<std::string_view> AssemblyUses::unused_by_compiled_code(Token method) {
  unused_ = 0;
  visit_method(method, Need::load);
  return unused_ != 0 ? std::optional(assembly_.metadata().string(column::assembly_ref_name, unused_)) : std::nullopt;
}

void AssemblyUses::visit_method(Token method, Need of_body) {
  visit(method, Need::load, 0);
  const std::optional<IlBody> il = image_.originals().stored_il(module_, method);
  if (!il) {
    return;
  }
  TypeStore types;
  const Types locals = il->local_types(assembly_.metadata(), module_, types);
  visit_types(types[locals], of_body, 0);
  for (const IlInstruction& instruction : il->instructions()) {
    if (instruction.opcode->operand >= IlOperand::method) {
      visit(instruction.token(), of_body, 0);
    }
  }
}

void AssemblyUses::visit(Token token, Need need, unsigned depth) {
  if (unused_ != 0 || row_of(token) == 0 || depth > limits::signature_depth) {
    return;
  }
  const auto [known, is_new] = visited_.try_emplace({token, need}, 0);
  if (is_new) {
    visit_parts(token, need, depth + 1);
    known->second = unused_;
  }
  unused_ = known->second;
}

void AssemblyUses::visit_parts(Token token, Need need, unsigned depth) {
  constexpr uint8_t field_signature_mark = 0x06;
  const Metadata& metadata = assembly_.metadata();
  const uint32_t row = row_of(token);
  switch (table_of(token)) {
  case Table::assembly_ref:
    if (is_in_compiled_code_) {
      used_by_compiled_code_.insert(row);
    }
    unused_ = used_by_compiled_code_.contains(row) ? 0 : row;
    break;
  case Table::type_ref: visit(metadata.token(column::type_ref_scope, row), Need::find, depth); break;
  case Table::type_def:
    if (need == Need::load) {
      visit_definition(token, depth);
    }
    break;
  case Table::type_spec:
    visit_stored(ByteReader(metadata.blob(column::type_spec_signature, row)), 1, need, depth);
    break;
  case Table::method_spec: {
    visit(metadata.token(column::method_spec_method, row), need, depth);
    ByteReader reader(metadata.blob(column::method_spec_arguments, row), 1);
    const uint32_t count = read_compressed(reader);
    visit_stored(reader, count, need, depth);
    break;
  }
  case Table::field:
  case Table::method_def:
  case Table::member_ref:
    visit(assembly_.owner_of(token), need, depth);
    if (const Bytes blob = assembly_.member_signature(token); blob.read<uint8_t>(0) == field_signature_mark) {
      visit_stored(ByteReader(blob, 1), 1, need, depth);
    } else {
      TypeStore types;
      const MethodSignature signature = read_method_signature(blob, module_, types);
      visit_types(types[signature.result], need, depth);
      visit_types(types[signature.parameters], need, depth);
    }
    break;
  default: break;
  }
}

void AssemblyUses::visit_definition(Token type, unsigned depth) {
  constexpr Column implementer{Table::interface_impl, 0};
  constexpr Column implemented{Table::interface_impl, 1};
  const Metadata& metadata = assembly_.metadata();
  visit(metadata.token(column::type_def_base, row_of(type)), Need::load, depth);
  const RowRange interfaces = metadata.find_rows(implementer, type);
  for (uint32_t row = interfaces.first; row < interfaces.end; ++row) {
    visit(metadata.token(implemented, row), Need::load, depth);
  }
  TypeStore types;
  for (const uint32_t row : metadata.list(column::type_def_fields, row_of(type))) {
    types.clear();
    ByteReader reader(metadata.blob(column::field_signature, row).as("field signature"), 1);
    const TypeList field = types[types.read(reader, module_, module_)];
    // A reference takes the same room whatever its type holds.
    const TypeNode& kind = field.front().element == Element::generic_instance
                               ? TypeList::children_of(field.front()).front()
                               : field.front();
    visit_types(field, kind.element == Element::value_type ? Need::load : Need::find, depth);
  }
}

void AssemblyUses::visit_stored(ByteReader reader, uint32_t count, Need need, unsigned depth) {
  TypeStore types;
  const Types read = types.read(reader, module_, module_, count);
  visit_types(types[read], need, depth);
}

void AssemblyUses::visit_types(TypeList types, Need need, unsigned depth) {
  for (; !types.empty(); types = types.rest()) {
    for (const TypeNode& node : std::span(&types.front(), types.front().extent)) {
      if (node.element == Element::class_type || node.element == Element::value_type) {
        visit(node.token(), need, depth);
      }
    }
  }
}

} // namespace r2rscope

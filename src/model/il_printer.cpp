#include "model/il_printer.h"

#include "base/escape.h"
#include "base/limits.h"

#include <bit>

namespace r2rscope {

void IlPrinter::start(ModuleIndex module, Token method) {
  module_ = module;
  assembly_ = assemblies_->find(module);
  if (assembly_ == nullptr) {
    fail(Problem::reference, "its IL is in the missing assembly ", Escaped{assemblies_->name(module)});
  }
  names_.set_scope(*assembly_, method);
}

void IlPrinter::instruction(Text& out, const IlInstruction& instruction) {
  const IlOperand operand = instruction.opcode->operand;
  TextSpan& name = opcode_spans_[il_opcode_slot(instruction.opcode->code)];
  if (name.size == 0) {
    const size_t start = opcode_names_.size();
    name = (opcode_names_ << instruction.opcode->name << (operand == IlOperand::none ? "" : " ")).since(start);
  }
  out.append(opcode_names_, name);
  if (operand == IlOperand::none) {
    return;
  }
  if (operand >= IlOperand::method) {
    token(out, instruction.token());
  } else if (operand == IlOperand::float32) {
    out << std::bit_cast<float>(static_cast<uint32_t>(instruction.operand));
  } else if (operand == IlOperand::float64) {
    out << std::bit_cast<double>(instruction.operand);
  } else if (operand == IlOperand::switch_table) {
    Separator comma;
    out << '(';
    for (uint32_t index = 0; index < instruction.target_count(); ++index) {
      out << comma << IlLabel{instruction.target(index)};
    }
    out << ')';
  } else if (instruction.target_count() == 1) {
    out << IlLabel{instruction.target(0)};
  } else {
    out << instruction.operand;
  }
}

const Name* IlPrinter::token(Text& out, Token token) {
  constexpr uint32_t slots = 1U << 14;
  constexpr size_t most_text = size_t{1} << 20;
  if (known_.empty() || known_names_.size() > most_text) {
    known_.clear();
    known_.resize(slots);
    known_names_.clear();
  }
  // Neighbouring rows, which are used together, stay neighbours.
  KnownToken& known = known_[(row_of(token) + (static_cast<uint32_t>(table_of(token)) * 0x9e5)) % slots];
  if (known.token != token || known.module != module_ || known.name.size == 0 || !names_.is_in_scope(known.scope)) {
    names_.take_used_scope();
    scratch_.clear();
    name_token(scratch_, token);
    const size_t start = known_names_.size();
    known = {token, module_, names_.take_used_scope(), (known_names_ << scratch_.view()).since(start)};
    if (!scratch_.ordinals.empty()) {
      known.numbered = std::make_unique<const Name>(std::exchange(scratch_, {}));
    }
  }
  out.append(known_names_, known.name);
  return known.numbered.get();
}

void IlPrinter::name_token(Name& name, Token token) {
  switch (table_of(token)) {
  case Table::type_def:
  case Table::type_ref:
  case Table::type_spec: names_.type(name, module_, token, {}, detail_); break;
  case Table::stand_alone_sig: call_site(name, token); break;
  case Table::user_string: {
    const Bytes text = assembly_->metadata().user_string(row_of(token));
    const Bytes shown = text.clip(0, limits::literal_length * 2);
    name.text << StringLiteral{shown.span()} << (shown.size() < text.size() ? "..." : "");
    break;
  }
  default: member(name, token);
  }
}

void IlPrinter::member(Name& name, Token token) {
  constexpr uint8_t field_signature_mark = 0x06;
  MemberReference reference{.module = module_, .token = token};
  types_.clear();
  if (table_of(token) == Table::method_spec) {
    const Metadata& metadata = assembly_->metadata();
    reference.token = metadata.token(column::method_spec_method, row_of(token));
    ByteReader reader(metadata.blob(column::method_spec_arguments, row_of(token)).as("method instantiation"), 1);
    const uint32_t count = read_compressed(reader);
    reference.arguments = types_.read(reader, module_, module_, count);
  }
  if (assembly_->member_signature(reference.token).read<uint8_t>(0) == field_signature_mark) {
    names_.field(name, reference, types_, detail_);
  } else {
    names_.method(name, reference, types_, MethodStyle::reference, detail_);
  }
}

void IlPrinter::call_site(Name& name, Token token) {
  Text& out = name.text;
  types_.clear();
  const MethodSignature signature =
      read_method_signature(assembly_->metadata().blob(column::stand_alone_signature, row_of(token)), module_, types_);
  const size_t start = out.size();
  out << (signature.has_this ? "instance " : "");
  type(name, types_[signature.result].front());
  Separator comma;
  out << '(';
  for (TypeList each = types_[signature.parameters]; !each.empty(); each = each.rest()) {
    out << comma;
    type(name, each.front());
    if (out.size() - start > limits::name_length) {
      fail(Problem::limit, "signature ", token, " is longer than the limit of ", limits::name_length, " bytes");
    }
  }
  out << ')';
}

} // namespace r2rscope

#include "analysis/diff/comparable_il.h"

#include "analysis/diff/comparable_names.h"
#include "analysis/diff/hash.h"
#include "analysis/diff/stable_names.h"

#include <algorithm>

namespace r2rscope {

const Listing* ComparableIl::read(const Method& method, std::vector<ComparableLine>& lines, Diagnostics& diagnostics) {
  lines.clear();
  const uint64_t size = image_.file().bytes().size() + image_.modules().file(method.module).bytes().size();
  if (const uint64_t limit = limits::pass_work + (limits::pass_work_per_byte * size); work_ > limit) {
    diagnostics.add(Problem::limit, concat("its IL expands past the limit of ", limit >> 20,
                                           " MiB for a file of this size, so the rest is left out"));
    return nullptr;
  }
  lines_ = &lines;
  name_.clear();
  instructions_.clear();
  listing_.clear();
  Diagnostics problems;
  const bool is_sound = problems.attempt([&] { read_method(method); });
  work_ += name_.size() + instructions_.size() + (listing_.text.size() / 8);
  if (!is_sound) {
    diagnostics.absorb(problems, name_.empty() ? concat("method ", method.token) : name_.str());
    lines.clear();
  }
  return is_sound ? &listing_ : nullptr;
}

void ComparableIl::read_method(const Method& method) {
  printer_.start(method.module, method.token);
  metadata_ = &image_.modules().find(method.module)->metadata();
  listing_.declaration = &names_.name(method, MethodStyle::declaration, NameDetail::numbered);
  name_ << listing_.declaration->view();
  listing_.name = name_.view();
  listing_.token = method.token;

  const std::optional<IlBody> body = image_.originals().stored_il(method.module, method.token);
  const bool is_stripped = !body && metadata_->value(column::method_rva, row_of(method.token)) != 0;
  listing_.text << (is_stripped ? "No native code, and its IL was stripped" : "No native code");
  end_line(LineKind::origin, 0).is_checked = !is_stripped;
  if (const uint32_t flags = metadata_->value(column::method_impl_flags, row_of(method.token)); flags != 0) {
    const size_t start = listing_.text.size();
    listing_.text << "implementation flags " << Hex{flags};
    end_line(LineKind::origin, start);
  }
  if (!body) {
    return;
  }
  add_locals(*body, method.module);
  find_labels(*body);
  std::ranges::for_each(body->clauses, [&](const ExceptionClause& clause) { add_clause(clause); });
  auto label = labels_.begin();
  const auto add_labels_up_to = [&](uint32_t offset) {
    for (; label != labels_.end() && *label <= offset; ++label) {
      end_with_label(LineKind::label, listing_.text.size(), *label);
    }
  };
  for (const IlInstruction& instruction : instructions_) {
    add_labels_up_to(instruction.offset);
    add_instruction(instruction);
  }
  add_labels_up_to(UINT32_MAX);
}

void ComparableIl::add_locals(const IlBody& body, ModuleIndex module) {
  types_.clear();
  const Types locals = body.local_types(*metadata_, module, types_);
  for (TypeList each = types_[locals]; !each.empty(); each = each.rest()) {
    const size_t start = listing_.text.size();
    local_type_.clear();
    printer_.type(local_type_, each.front());
    listing_.text << "local ";
    listing_.append_name(local_type_);
    end_line(LineKind::origin, start);
  }
  // That goes for what `localloc` gives too.
  if (body.zeroes_locals) {
    const size_t start = listing_.text.size();
    listing_.text << "locals are zeroed";
    end_line(LineKind::origin, start);
  }
}

void ComparableIl::find_labels(const IlBody& body) {
  labels_.clear();
  for (uint32_t offset = 0; offset < body.code.size(); offset = instructions_.back().end()) {
    const IlInstruction& instruction = instructions_.emplace_back(body.instruction_at(offset));
    for (uint32_t index = 0; index < instruction.target_count(); ++index) {
      labels_.push_back(instruction.target(index));
    }
  }
  for (const ExceptionClause& clause : body.clauses) {
    labels_.insert(labels_.end(), {clause.try_start, clause.try_end, clause.handler_start, clause.handler_end,
                                   clause.has(ExceptionClause::filter) ? clause.type_or_filter : clause.try_start});
  }
  std::ranges::sort(labels_);
  labels_.erase(std::ranges::unique(labels_).begin(), labels_.end());
}

/// A line has room for one label.
void ComparableIl::add_clause(const ExceptionClause& clause) {
  const auto add_bound = [&](std::string_view words, uint32_t offset) {
    const size_t start = listing_.text.size();
    listing_.text << words;
    end_with_label(LineKind::region, start, offset);
  };
  add_bound("try from ", clause.try_start);
  add_bound("  to ", clause.try_end);
  if (clause.has(ExceptionClause::filter)) {
    add_bound("  tested from ", clause.type_or_filter);
  }
  const size_t start = listing_.text.size();
  listing_.text << clause.kind();
  if (clause.is_typed_catch()) {
    listing_.text << ' ';
    add_token(Token{clause.type_or_filter});
  }
  end_line(LineKind::region, start);
  add_bound("  from ", clause.handler_start);
  add_bound("  to ", clause.handler_end);
}

void ComparableIl::add_instruction(const IlInstruction& instruction) {
  const IlOpcode& opcode = *instruction.opcode;
  const auto set_mnemonic = [&] { listing_.lines.back().mnemonic_size = static_cast<uint8_t>(opcode.name.size()); };
  // A switch has a line for each case.
  for (uint32_t index = 0; index < instruction.target_count(); ++index) {
    const size_t start = listing_.text.size();
    listing_.text << opcode.name << ' ';
    if (opcode.operand == IlOperand::switch_table) {
      listing_.text << index << ": ";
    }
    end_with_label(LineKind::instruction, start, instruction.target(index));
    set_mnemonic();
  }
  if (instruction.target_count() > 0) {
    return;
  }
  const size_t start = listing_.text.size();
  const Name* numbered = nullptr;
  if (opcode.operand >= IlOperand::method) {
    listing_.text << opcode.name << ' ';
    numbered = add_token(instruction.token());
  } else {
    printer_.instruction(listing_.text, instruction);
  }
  ComparableLine& line = end_line(LineKind::instruction, start);
  line.lambda = numbered != nullptr ? hash_of_lambda(*numbered) : 0;
  set_mnemonic();
  if (opcode.operand == IlOperand::string) {
    const ComparableName whole = ComparableName::of_string(metadata_->user_string(row_of(instruction.token())));
    line.wording = whole.wording;
    line.contents = whole.contents;
  }
}

const Name* ComparableIl::add_token(Token token) {
  const size_t start = listing_.text.size();
  const Name* numbered = printer_.token(listing_.text, token);
  if (numbered != nullptr) {
    listing_.ordinals.copy(numbered->ordinals, numbered->text.since(0), start);
  }
  return numbered;
}

ComparableLine& ComparableIl::end_line(LineKind kind, size_t start) {
  listing_.check_size();
  listing_.add_note(kind, start);
  scratch_.clear();
  listing_.ordinals.print_without(scratch_, listing_.text, listing_.lines.back().text);
  // Inverted, so that IL's `ret` is not aligned with native code's.
  return lines_->emplace_back(ComparableLine{.index = static_cast<uint32_t>(listing_.lines.size() - 1),
                                             .wording = ~hash_text(scratch_.view())});
}

void ComparableIl::end_with_label(LineKind kind, size_t start, uint32_t offset) {
  ComparableLine& line = end_line(kind, start);
  line.variable = ComparableLine::Variable::code_label;
  line.label = static_cast<uint32_t>(std::ranges::lower_bound(labels_, offset) - labels_.begin()) + 1;
  const size_t label = listing_.text.size();
  line.span = (listing_.text << 'L' << line.label).since(label);
  listing_.lines.back().text = listing_.text.since(start);
}

} // namespace r2rscope

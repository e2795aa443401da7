#include "analysis/diff/comparable_code.h"

#include "analysis/diff/delegate_cache.h"
#include "analysis/diff/hash.h"
#include "arch/process_address.h"

#include <algorithm>

namespace r2rscope {
namespace {

ListingOptions listing_options_for(const CompareOptions& options) {
  return {.disassembler = {.syntax = options.syntax, .hides_addresses = true},
          .positions = options.debug_info,
          .offsets = options.offsets,
          .inlinees = options.debug_info,
          .unwind = options.unwind,
          .gc = options.gc,
          .variables = options.debug_info,
          .lines = false,
          .name_detail = NameDetail::numbered};
}

ComparableLine::Variable variable_for(Mention mention) {
  using enum ComparableLine::Variable;
  if (mention == Mention::code_label || mention == Mention::data_label) {
    return mention == Mention::code_label ? code_label : data_label;
  }
  return address;
}

} // namespace

ComparableCode::ComparableCode(const CodeSource& image, const CompareOptions& options)
    : image_(image), compares_captures_(image.traits().stores_names && !options.mixes_notations),
      prolog_is_in_gc_info_(image.architecture().traits().pushes_arguments),
      lister_(image, listing_options_for(options)), il_(image),
      names_(image, lister_.references(), options.mixes_notations) {
  if (prolog_is_in_gc_info_) {
    lister_.read_all_tables();
  }
  if (!options.debug_info && !options.gc && !options.unwind && !options.has_captures) {
    plain_.emplace(image.addresses());
  }
}

const CodeDigest* ComparableCode::digest(const Method& method, Diagnostics& diagnostics) {
  listing_ = lister_.decode(method, diagnostics);
  if (listing_ != nullptr && plain_ && plain_->digest(lister_, names_, digest_, diagnostics)) {
    return &digest_;
  }
  return listing_ != nullptr && read_lines(false) ? digest_lines() : nullptr;
}

const CodeDigest* ComparableCode::read_il(const Method& method, Diagnostics& diagnostics) {
  callees_.clear();
  listing_ = il_.read(method, lines_, diagnostics);
  return listing_ != nullptr ? digest_lines() : nullptr;
}

const CodeDigest* ComparableCode::digest_lines() {
  digest_ = {.callees = callees_};
  for (const ComparableLine& line : lines_) {
    digest_.hash = hash_next(digest_.hash, hash_next(hash_next(line.wording, line.encoding), line.label));
    digest_.instructions += listing_->lines[line.index].kind == LineKind::instruction ? 1U : 0U;
    digest_.is_checked = digest_.is_checked && line.is_checked;
    if (line.lambda != 0) {
      digest_.lambdas.push_back(line.lambda);
    }
  }
  return &digest_;
}

bool ComparableCode::read(const Method& method, Diagnostics& diagnostics) {
  lines_.clear();
  return lister_.decode(method, diagnostics) != nullptr && read_lines(true);
}

/// An instruction that its bytes identify needs a wording only to be aligned.
bool ComparableCode::read_lines(bool words_instructions) {
  listing_ = lister_.annotate();
  lines_.clear();
  labels_.clear();
  constants_.clear();
  callees_.clear();
  delegate_caches_.clear();
  if (listing_ == nullptr) {
    return false;
  }
  const Instruction* instruction = lister_.code().instructions().data();
  for (uint32_t index = 0; index < listing_->lines.size(); ++index) {
    const Line& line = listing_->lines[index];
    const InstructionForm* form = line.kind <= LineKind::inline_data ? &lister_.code().form(*instruction++) : nullptr;
    if (form != nullptr && form->is_padding) {
      continue;
    }
    ComparableLine& added = lines_.emplace_back();
    added.index = index;
    if (line.kind == LineKind::instruction) {
      add_instruction(line, *form, words_instructions, added);
    } else {
      line.has_bytes() ? add_data(line, added) : add_note(line, added);
    }
  }
  substitute_constants();
  if (!delegate_caches_.empty()) {
    forget_delegate_cache_offsets();
  }
  return true;
}

void ComparableCode::add_instruction(const Line& line, const InstructionForm& form, bool is_worded,
                                     ComparableLine& added) {
  added.encoding = form.holds_address() ? line.size : hash_text(Bytes({line.bytes, line.size}).chars());
  if (line.has_target || line.name.size > 0) {
    read_target(line, form, added);
  }
  const bool has_process_address = form.hides_address && image_.traits().is_of_process;
  const bool is_identified =
      line.name.size > 0 && (!image_.traits().is_of_process ||
                             lister_.describe_target(line, NameDetail::numbered).kind != ReferenceKind::unidentified);
  added.is_checked = is_identified || (added.variable != ComparableLine::Variable::address && !has_process_address &&
                                       line.name.size == 0);
  const bool may_leave = form.flow == Flow::call || form.flow == Flow::jump || line.has_target;
  if (compares_captures_ && (may_leave || has_process_address) && added.label == 0) {
    set_callee_apart(line, is_identified, added);
    return;
  }
  if (form.holds_address() || is_worded) {
    added.wording = hash_around(line.text, added.span, added.wording);
  }
  if (line.comment.size > 0) {
    added.wording = hash_around(line.comment, added.span, added.wording);
  }
}

Callee ComparableCode::callee_of(const Line& line) {
  if (line.name.size == 0) {
    return nullptr;
  }
  Callee& known = known_callees_[hash_text(listing_->text.view(line.name))];
  if (known == nullptr) {
    known = std::make_shared<const Name>(lister_.describe_target(line, NameDetail::whole).name->without_ordinals());
  }
  return known;
}

/// Words the line alike whether or not the capture has a name for its target.
void ComparableCode::set_callee_apart(const Line& line, bool is_identified, ComparableLine& added) {
  added.callee = callees_.emplace_back(is_identified ? callee_of(line) : nullptr);
  std::string_view comment = listing_->text.view(line.comment);
  if (added.span.size > 0 && added.span.offset == line.comment.offset) {
    comment.remove_prefix(std::min(added.span.size + std::string_view(", ").size(), comment.size()));
  }
  added.wording = hash_text(comment, hash_around(line.text, added.span, 0));
}

void ComparableCode::read_target(const Line& line, const InstructionForm& form, ComparableLine& added) {
  if (line.name.size > 0) {
    const ComparableName& name =
        names_.of(line.target, [&](NameDetail detail) { return lister_.describe_target(line, detail); });
    added.variable = ComparableLine::Variable::name;
    added.span = line.name;
    added.wording = name.wording;
    added.lambda = name.lambda;
    added.contents = name.contents;
    if (name.kind == ReferenceKind::delegate_cache) {
      delegate_caches_.push_back(line.rva);
    } else if (form.flow == Flow::call && name.kind == ReferenceKind::string_helper) {
      find_string_token(*listing_, lister_.code(), added.index, image_, constants_);
    } else if (form.flow == Flow::call && name.kind == ReferenceKind::overrun_helper) {
      find_stack_cookie(*listing_, lister_.code(), added.index, constants_);
    }
    return;
  }
  // A label or a number, in the operand's place or else first in the comment.
  const bool is_in_place = form.name_position != InstructionForm::no_position;
  added.span = {is_in_place ? line.text.offset + form.name_position : line.comment.offset, line.mention_size};
  added.variable = variable_for(line.mention);
  added.label = line.number;
  added.wording = static_cast<uint64_t>(added.variable);
}

void ComparableCode::add_data(const Line& line, ComparableLine& added) {
  std::optional<Rva> target = line.has_target ? std::optional(line.target) : std::nullopt;
  if (line.kind == LineKind::inline_data) {
    const std::vector<JumpTable>& tables = lister_.code().jump_tables();
    if (const auto next = std::ranges::upper_bound(tables, line.rva, {}, &JumpTable::rva); next != tables.begin()) {
      const JumpTable& table = *(next - 1);
      const size_t entry = (line.rva - table.rva) / table.entry_size;
      target = entry < table.targets.size() ? std::optional(table.targets[entry]) : std::nullopt;
    }
  }
  added.encoding = line.size;
  if (target) {
    added.variable = ComparableLine::Variable::table_entry;
    added.label = label_at(*target);
    added.wording = static_cast<uint64_t>(added.variable);
  } else if (image_.traits().is_of_process && line.size == sizeof(uint64_t) &&
             could_be_process_address(Bytes({line.bytes, line.size}).read<uint64_t>(0))) {
    added.variable = ComparableLine::Variable::address;
    added.span = {line.text.offset + line.mnemonic_size + 1, line.text.size - line.mnemonic_size - 1};
    added.wording = static_cast<uint64_t>(added.variable);
    added.is_checked = false;
  } else {
    added.wording = hash_text(listing_->text.view(line.text));
  }
}

void ComparableCode::add_note(const Line& line, ComparableLine& added) {
  const std::string_view text = listing_->text.view(line.text);
  if (line.kind == LineKind::label) {
    added.span = line.text;
    added.variable = variable_for(line.mention);
    added.label = line.number;
    added.wording = hash_next(0, static_cast<uint64_t>(added.variable));
    return;
  }
  const size_t kept = line.kind == LineKind::function ? line.mnemonic_size : text.size();
  if (kept < text.size()) {
    added.variable = ComparableLine::Variable::size;
    added.span = {static_cast<uint32_t>(line.text.offset + kept), static_cast<uint32_t>(text.size() - kept)};
  }
  scratch_.clear();
  listing_->ordinals.print_without(scratch_, listing_->text, {line.text.offset, static_cast<uint32_t>(kept)});
  added.wording = hash_text(scratch_.view());
}

void ComparableCode::substitute_constants() {
  for (const auto& [index, constant] : constants_) {
    const Line& line = listing_->lines[index];
    const auto found = std::ranges::lower_bound(lines_, index, {}, &ComparableLine::index);
    if (found != lines_.end() && found->index == index) {
      found->variable = ComparableLine::Variable::constant;
      found->span = constant.span;
      found->wording =
          hash_text(listing_->text.view(line.comment),
                    hash_around(line.text, constant.span, hash_text(constant.substitute, constant.wording)));
      found->contents = constant.contents;
      found->is_checked = constant.is_checked;
      found->encoding = line.size;
    }
  }
}

void ComparableCode::forget_delegate_cache_offsets() {
  const Disassembler& code = lister_.code();
  const std::vector<bool> uses = find_delegate_cache_uses(*listing_, code, delegate_caches_);
  for (ComparableLine& each : lines_) {
    const Line& line = listing_->lines[each.index];
    const Instruction* instruction = line.kind == LineKind::instruction ? code.find(line.rva) : nullptr;
    if (instruction != nullptr && each.variable == ComparableLine::Variable::nothing &&
        uses[static_cast<size_t>(instruction - code.instructions().data())]) {
      const InstructionForm& form = code.form(*instruction);
      const uint64_t mnemonic = hash_text(listing_->text.view({line.text.offset, line.mnemonic_size}));
      each.wording = hash_text(listing_->text.view(line.comment),
                               hash_next(hash_next(hash_next(mnemonic, form.reads), form.writes), form.data_size));
      each.encoding = line.size;
    }
  }
}

uint64_t ComparableCode::hash_around(TextSpan whole, TextSpan hole, uint64_t seed) const {
  const std::string_view text = listing_->text.view(whole);
  const size_t start = hole.offset - whole.offset;
  return hole.size == 0 || start >= text.size()
             ? hash_text(text, seed)
             : hash_text(text.substr(start + hole.size), hash_text(text.substr(0, start), seed));
}

uint32_t ComparableCode::label_at(Rva rva) {
  if (labels_.empty()) {
    uint32_t label = 0;
    for (const Line& line : listing_->lines) {
      if (line.kind == LineKind::label) {
        label = line.number;
      } else if (line.kind <= LineKind::inline_data && label != 0) {
        labels_.emplace_back(line.rva, std::exchange(label, 0));
      }
    }
    labels_.emplace_back(Rva{UINT32_MAX}, 0);
  }
  const auto found = std::ranges::lower_bound(labels_, std::pair(rva, 0U));
  return found->first == rva ? found->second : 0;
}

} // namespace r2rscope

#include "analysis/listing/lister.h"

#include "analysis/listing/data_lines.h"
#include "analysis/listing/field_notes.h"
#include "analysis/listing/indirect_calls.h"
#include "analysis/listing/inline_chains.h"
#include "analysis/listing/places.h"

#include <algorithm>
#include <tuple>

namespace r2rscope {
namespace {

ListingOptions fit_options(ListingOptions options, const CodeSource& image) {
  const bool is_of_process = image.traits().is_of_process;
  if (options.offsets == OffsetStyle::natural) {
    options.offsets = is_of_process ? OffsetStyle::jit : OffsetStyle::il;
  }
  options.inlinees = options.inlinees && options.offsets == OffsetStyle::jit;
  options.disassembler.hides_process_addresses = is_of_process && options.disassembler.hides_addresses;
  return options;
}

} // namespace

std::string_view line_kind_name(LineKind kind) {
  switch (kind) {
  case LineKind::instruction: return "instruction";
  case LineKind::inline_data:
  case LineKind::data: return "data";
  case LineKind::label: return "label";
  case LineKind::function: return "function";
  case LineKind::unwind: return "unwind";
  case LineKind::position: return "position";
  case LineKind::gc: return "gc";
  case LineKind::region: return "region";
  case LineKind::variables: return "variables";
  case LineKind::origin: return "origin";
  case LineKind::il: return "il";
  case LineKind::source: return "source";
  case LineKind::inlinee: return "inlinee";
  case LineKind::summary: return "summary";
  case LineKind::raw: break;
  }
  return "raw";
}

Lister::Lister(const CodeSource& image, const ListingOptions& options)
    : image_(image), options_(fit_options(options, image)), reader_(image), references_(image.make_references()),
      code_(image.architecture().instructions().make_disassembler(image.addresses(), options_.disassembler)),
      source_(image, options_, listing_), notes_(image.architecture(), options_, listing_, source_),
      variables_(image.target()),
      fields_(options_.fields ? std::make_unique<FieldNotes>(image, *references_) : nullptr) {}

Lister::~Lister() = default;

const Listing* Lister::list(const Method& method, Diagnostics& diagnostics) {
  return decode(method, diagnostics) != nullptr ? annotate() : nullptr;
}

template <class Work> const Listing* Lister::attempt(const Work& work) {
  Diagnostics problems;
  if (problems.attempt(work)) {
    return &listing_;
  }
  diagnostics_->absorb(problems, body_->name.view());
  return nullptr;
}

const Listing* Lister::decode(const Method& method, Diagnostics& diagnostics) {
  const MethodParts parts{.debug = options_.needs_bounds() || options_.lines || options_.variables || options_.raw ||
                                   options_.inlinees || options_.fields,
                          .gc = options_.gc || options_.raw || options_.fields ||
                                (options_.variables && image_.architecture().traits().pushes_arguments),
                          .fixups = false,
                          .name_detail = options_.name_detail};
  diagnostics_ = &diagnostics;
  const MethodParts all{.fixups = false, .name_detail = std::max(options_.name_detail, NameDetail::outline)};
  body_ = reader_.read(method, reads_all_tables_ ? all : parts, diagnostics);
  return body_ != nullptr ? attempt([&] { decode_body(*body_); }) : nullptr;
}

const Listing* Lister::annotate() {
  const Listing* listing = attempt([&] { list_body(*body_); });
  reader_.count_work(listing_.text.size() / 8);
  return listing;
}

void Lister::decode_body(const MethodBody& body) {
  listing_.name = body.name.view();
  listing_.declaration = &body.name;
  listing_.tier = body.texts.view(body.tier);
  listing_.tier_kind = body.tier_kind;
  listing_.token = body.token;
  listing_.rva = body.rva;
  listing_.size = body.size;
  listing_.prolog_size = body.prolog_size();
  listing_.samples = image_.samples() != nullptr ? image_.samples()->of(body.method) : nullptr;
  listing_.clear();
  ranges_.clear();
  for (const Function& function : body.functions) {
    ranges_.push_back({function.rva, function.code});
  }
  code_->decode(ranges_);
}

void Lister::list_body(const MethodBody& body) {
  find_labels();
  find_empty_safepoints();
  has_fields_ = fields_ != nullptr && fields_->start(body, *code_);
  if (has_fields_) {
    fields_->note_head(listing_);
  }
  source_.start(body, *diagnostics_);
  if (options_.inlinees) {
    note_inlinees();
  }
  notes_.start(body, empty_safepoints_);
  if (options_.variables) {
    variables_.start(body);
  }

  std::span<const Instruction> remaining = code_->instructions();
  for (const Function& function : body.functions) {
    list_function(function, remaining);
  }
  notes_.note_endings(body.size);
  source_.finish();
  list_data();
  if (options_.raw) {
    list_raw_bytes();
  }
}

void Lister::note_inlinees() {
  note_inline_tree(listing_, *body_, options_.lines);
  image_.visit_unplaced_inlinees(body_->method, *diagnostics_, [&](const Name& name) {
    listing_.check_size();
    const size_t start = listing_.text.size();
    listing_.text << "Inlined: ";
    listing_.append_name(name);
    listing_.add_note(LineKind::inlinee, start);
  });
}

bool Lister::is_inside(Rva rva) const {
  if (rva < ranges_.front().rva) {
    return false;
  }
  const CodeRange& range = *(std::ranges::upper_bound(ranges_, rva, {}, &CodeRange::rva) - 1);
  return rva - range.rva < range.bytes.size();
}

/// A capture's names go with instructions, since the cells and stubs that they point at were not kept.
const TargetName* Lister::stored_target(Rva instruction) const {
  const std::vector<TargetName>& names = body_->target_names;
  const auto found = std::ranges::lower_bound(names, instruction - body_->rva, {}, &TargetName::native);
  return found != names.end() && found->native == instruction - body_->rva && !found->name->text.empty() ? &*found
                                                                                                         : nullptr;
}

Reference Lister::describe_target(const Line& line, NameDetail detail) {
  if (const TargetName* stored = stored_target(line.rva)) {
    return {stored->kind, stored->name};
  }
  // Only a target that is no cell needs to be taken for code, and this one had a name.
  return references_->describe(line.target, true, detail, *diagnostics_);
}

void Lister::find_labels() {
  code_labels_.clear();
  code_labels_passed_ = 0;
  data_labels_.clear();
  constants_.clear();
  for (const Instruction& instruction : code_->instructions()) {
    code_->prefetch_text(instruction);
    if (instruction.use == TargetUse::none) {
      continue;
    }
    const InstructionForm& form = code_->form(instruction);
    if (is_inside(instruction.target)) {
      // A method that calls itself is named as any other is.
      if (form.flow != Flow::call || instruction.target != body_->rva) {
        code_labels_.add(instruction.target);
      }
    } else if (options_.data && instruction.use != TargetUse::code && !references_->is_cell(instruction.target) &&
               image_.addresses().find(instruction.target).contains(0, std::max<uint8_t>(form.data_size, 1)) &&
               references_->name(instruction.target, instruction.use == TargetUse::address, *diagnostics_).empty()) {
      constants_.push_back(
          {instruction.target, instruction.use == TargetUse::memory ? form.data_size : uint8_t{0}, form.data_kind});
      data_labels_.add(instruction.target);
    }
  }
  for (const JumpTable& table : code_->jump_tables()) {
    std::ranges::for_each(table.targets, [&](Rva target) { code_labels_.add(target); });
    if (options_.data && !is_inside(table.rva)) {
      data_labels_.add(table.rva);
    }
  }
  code_labels_.number();
  data_labels_.number();
}

/// After each listed safepoint, the first call that the GC info omits because nothing is live.
void Lister::find_empty_safepoints() {
  empty_safepoints_.clear();
  const std::vector<Safepoint>& listed = body_->gc.safepoints;
  if (!options_.gc || !body_->gc.omits_empty_safepoints || listed.empty()) {
    return;
  }
  auto next = listed.begin();
  bool is_empty = true;
  uint32_t end = 0;
  for (const Instruction& instruction : code_->instructions()) {
    const InstructionForm& form = code_->form(instruction);
    end += form.size;
    if (next != listed.end() && next->offset <= end) {
      ++next;
      is_empty = false;
    } else if (!is_empty && references_->may_collect(*code_, instruction)) {
      empty_safepoints_.push_back(end);
      is_empty = true;
    }
  }
}

void Lister::queue_unwind_codes(const Unwind& unwind) {
  unwind_codes_.clear();
  const auto add_codes = [&](std::span<const UnwindCode> codes) {
    for (const UnwindCode& code : options_.unwind ? codes : std::span<const UnwindCode>()) {
      if (code.offset > 0 || !unwind.is_fragment) {
        unwind_codes_.push_back(&code);
      }
    }
  };
  add_codes(unwind.codes);
  std::ranges::for_each(unwind.epilogs, add_codes, &Epilog::codes);
  std::ranges::sort(unwind_codes_, [](const UnwindCode* left, const UnwindCode* right) {
    return std::tie(right->offset, left) < std::tie(left->offset, right);
  });
}

void Lister::list_function(const Function& function, std::span<const Instruction>& remaining) {
  notes_.note_endings(function.offset);
  notes_.note_function(function);
  if (function.offset == 0 && options_.gc) {
    notes_.note_gc_header();
  }
  if (function.offset == 0 && options_.variables) {
    variables_.note_arguments(listing_);
  }
  queue_unwind_codes(function.unwind);

  const std::vector<Rva>& labels = code_labels_.addresses();
  for (; !remaining.empty() && remaining.front().rva - function.rva < function.code.size();
       remaining = remaining.subspan(1)) {
    const Instruction& instruction = remaining.front();
    const uint32_t offset = function.offset + (instruction.rva - function.rva);
    const bool has_notes = offset >= notes_.next_offset();
    if (has_notes) {
      notes_.note_endings(offset);
    }
    bool is_joined = false;
    for (; code_labels_passed_ < labels.size() && labels[code_labels_passed_] <= instruction.rva;
         ++code_labels_passed_) {
      is_joined = true;
      if (options_.labels && labels[code_labels_passed_] == instruction.rva) {
        add_label(Mention::code_label, code_labels_passed_ + 1);
      }
    }
    if (has_notes) {
      notes_.note_beginnings(offset);
    }
    add_instruction(instruction, function, is_joined);
  }
}

void Lister::add_instruction(const Instruction& instruction, const Function& function, bool is_joined) {
  const InstructionForm& form = code_->form(instruction);
  const uint32_t position = instruction.rva - function.rva;
  Text& text = listing_.text;
  listing_.check_size();
  Line& line = listing_.lines.emplace_back();
  line.kind = form.flow == Flow::undecoded || form.flow == Flow::data ? LineKind::inline_data : LineKind::instruction;
  line.size = form.size;
  line.mnemonic_size = form.mnemonic_size;
  line.has_target = instruction.use != TargetUse::none;
  line.rva = instruction.rva;
  line.bytes = function.code.data() + position;
  line.target = instruction.target;

  const size_t start = text.size();
  const bool names_in_place = code_->print(text, instruction, [&] { print_target(instruction, line); });
  const bool may_have_stored_name = !body_->target_names.empty() && !line.has_target && options_.names;
  const TargetName* stored = may_have_stored_name ? stored_target(instruction.rva) : nullptr;
  if (stored != nullptr && name_immediate(instruction, start, stored->name->view(), line)) {
    stored = nullptr;
  }
  line.text = text.since(start);

  const size_t comment = text.size();
  Separator comma;
  if (line.has_target && !names_in_place) {
    text << comma;
    print_target(instruction, line);
  }
  if (!line.has_target && options_.names && (form.flow == Flow::call || form.flow == Flow::jump)) {
    name_indirect_call(instruction, line, comma);
  }
  if (stored != nullptr && !line.has_target) {
    const size_t name = (text << comma).size();
    line.name = (text << stored->name->view()).since(name);
  }
  if (has_fields_) {
    fields_->annotate(text, comma, static_cast<size_t>(&instruction - code_->instructions().data()), line);
  }
  if (form.flow == Flow::undecoded) {
    text << comma << "not an instruction that r2rscope knows";
  }
  for (; !unwind_codes_.empty() && unwind_codes_.back()->offset <= position + form.size; unwind_codes_.pop_back()) {
    print_unwind_code(text << comma, *unwind_codes_.back(), image_.architecture());
  }
  if (options_.variables) {
    variables_.annotate(text, comma, form, function.offset + position, is_joined);
  }
  line.comment = text.since(comment);
}

/// Replaces the constant of the instruction whose text runs from `start` to the end, if it shows one.
bool Lister::name_immediate(const Instruction& instruction, size_t start, std::string_view name, Line& line) {
  const Immediate* constant = code_->immediate(instruction);
  if (constant == nullptr) {
    return false;
  }
  Text& text = listing_.text;
  const size_t place = start + constant->position;
  const std::string rest(text.view().substr(place + constant->text_size));
  text.truncate(place);
  line.name = (text << name).since(place);
  text << rest;
  return true;
}

void Lister::name_indirect_call(const Instruction& call, Line& line, Separator& comma) {
  const std::optional<Rva> source = source_of_indirect_call(*code_, call, code_labels_);
  if (source && references_->is_cell(*source)) {
    line.has_target = true;
    line.target = *source;
    listing_.text << comma;
    print_target({call.rva, *source, call.form, TargetUse::memory}, line);
  }
}

void Lister::print_label(Mention kind, size_t number, Line& line) {
  const size_t start = listing_.text.size();
  listing_.text << (kind == Mention::code_label ? 'L' : 'D') << number;
  line.mention = kind;
  line.mention_size = static_cast<uint8_t>(listing_.text.size() - start);
  line.number = static_cast<uint32_t>(number);
}

void Lister::add_label(Mention kind, size_t number) {
  const size_t start = listing_.text.size();
  Line& line = listing_.lines.emplace_back();
  line.kind = LineKind::label;
  print_label(kind, number, line);
  line.text = listing_.text.since(start);
}

void Lister::print_code_label(Rva rva, Line& line) {
  // A jump into the middle of an instruction has no line to label.
  if (options_.labels && code_->find(rva) != nullptr) {
    print_label(Mention::code_label, code_labels_.find(rva), line);
    return;
  }
  const size_t start = listing_.text.size();
  line.mention = Mention::address;
  line.mention_size = static_cast<uint8_t>((listing_.text << rva).size() - start);
}

void Lister::print_target(const Instruction& instruction, Line& line) {
  Text& text = listing_.text;
  if (is_inside(instruction.target) && code_labels_.find(instruction.target) != 0) {
    print_code_label(instruction.target, line);
    return;
  }
  if (const size_t label = data_labels_.find(instruction.target); label != 0) {
    print_label(Mention::data_label, label, line);
    return;
  }
  const size_t start = text.size();
  const bool is_lookup = has_fields_ && instruction.use != TargetUse::code && fields_->is_lookup(instruction.target);
  if (options_.names && !(is_lookup && references_->print_lookup(text, instruction.target, body_->method))) {
    const TargetName* stored = stored_target(instruction.rva);
    text << (stored == nullptr
                 ? references_->name(instruction.target, instruction.use != TargetUse::memory, *diagnostics_)
                 : stored->name->view());
  }
  line.name = text.since(start);
  line.mention = line.name.size > 0 ? Mention::name : Mention::address;
  if (line.name.size == 0) {
    options_.disassembler.hides_process_addresses ? text << "#addr" : text << instruction.target;
    line.mention_size = static_cast<uint8_t>(text.size() - start);
  }
}

void Lister::list_data() {
  const Syntax syntax = image_.architecture().traits().has_intel_syntax ? options_.disassembler.syntax : Syntax::att;
  std::ranges::sort(constants_, {}, [](const Constant& each) { return std::tuple(each.rva, ~each.size, each.kind); });
  std::vector<const JumpTable*> tables;
  for (const JumpTable& table : code_->jump_tables()) {
    tables.push_back(&table);
  }
  std::ranges::stable_sort(tables, {}, &JumpTable::rva);
  for (const Rva rva : data_labels_.addresses()) {
    add_label(Mention::data_label, data_labels_.find(rva));
    const Bytes bytes = image_.addresses().find(rva);
    const auto table = std::ranges::lower_bound(tables, rva, {}, &JumpTable::rva);
    if (table == tables.end() || (*table)->rva != rva) {
      list_constant(*std::ranges::lower_bound(constants_, rva, {}, &Constant::rva), syntax);
      continue;
    }
    for (uint32_t index = 0; index < (*table)->targets.size(); ++index) {
      const uint32_t offset = index * (*table)->entry_size;
      Line& line =
          add_value_line(listing_, rva + offset, bytes.slice(offset, (*table)->entry_size), DataKind::integer, syntax);
      line.has_target = true;
      line.target = (*table)->targets[index];
      const size_t comment = listing_.text.size();
      listing_.text << "case " << index << ": ";
      print_code_label(line.target, line);
      line.comment = listing_.text.since(comment);
    }
  }
}

void Lister::list_constant(const Constant& constant, Syntax syntax) {
  const Bytes rest = image_.addresses().find(constant.rva);
  if (constant.size > 0) {
    add_constant_lines(listing_, constant.rva, rest.slice(0, constant.size), constant.kind, syntax);
    return;
  }
  Bytes array = image_.constants_at(constant.rva);
  const std::span<const Rva> labels = data_labels_.addresses();
  if (const auto next = std::ranges::upper_bound(labels, constant.rva); next != labels.end()) {
    array = array.clip(0, *next - constant.rva);
  }
  array.empty() ? add_unsized_data_line(listing_, constant.rva, rest, syntax)
                : add_constant_lines(listing_, constant.rva, array, DataKind::integer, syntax);
}

void Lister::list_raw_bytes() {
  for (const Function& function : body_->functions) {
    add_raw_lines(listing_, "code", function.code);
    add_raw_lines(listing_, "unwind info", function.unwind_bytes);
  }
  add_raw_lines(listing_, "GC info", body_->gc_bytes);
  add_raw_lines(listing_, "debug info", body_->debug_bytes);
}

} // namespace r2rscope

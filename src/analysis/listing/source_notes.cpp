#include "analysis/listing/source_notes.h"

#include "analysis/listing/inline_chains.h"
#include "base/escape.h"
#include "base/limits.h"

#include <algorithm>

namespace r2rscope {
namespace {

void print_source_line(Text& out, uint32_t number, std::string_view line) {
  constexpr size_t number_width = 4;
  out.spaces(number_width - std::min(concat(number).size(), number_width));
  out << number << (line.find_first_not_of(" \t") == std::string_view::npos ? " |" : " | ");
  print_source_text(out, line);
}

void set_topic(Listing& listing, OriginTopic topic) { listing.lines.back().number = static_cast<uint32_t>(topic); }

} // namespace

void print_source_text(Text& out, std::string_view line) {
  constexpr size_t tab_width = 4;
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  size_t shown = std::min(line.size(), limits::source_line_length);
  while (shown > 0 && shown < line.size() && (static_cast<uint8_t>(line[shown]) & 0xc0) == 0x80) {
    --shown; // To the start of a character.
  }
  const size_t margin = out.size();
  for (std::string_view rest = line.substr(0, shown); !rest.empty();) {
    const size_t tab = std::min(rest.find('\t'), rest.size());
    out << Escaped{rest.substr(0, tab)};
    out.spaces(tab < rest.size() ? tab_width - ((out.size() - margin) % tab_width) : 0);
    rest.remove_prefix(std::min(tab + 1, rest.size()));
  }
  out << (shown < line.size() ? "..." : "");
}

void SourceNotes::start(const MethodBody& body, Diagnostics& diagnostics) {
  body_ = &body;
  diagnostics_ = &diagnostics;
  problems_ = {};
  il_.clear();
  pieces_.clear();
  last_text_ = {};
  if (options_.lines && body.source.pdb != nullptr) {
    problems_.attempt([&] { note_origin(); });
  }
  if (options_.il) {
    problems_.attempt([&] { read_il(); });
  }
  if (options_.source && image_.traits().stores_names) {
    if (body.source.pdb == nullptr && !body.source.points.empty()) {
      diagnostics.add(Problem::reference,
                      concat("the source of ", Escaped{image_.modules().name(body.module)},
                             " is not shown: pass the folder of that build and its PDB with --reference"));
    }
  } else if (options_.source && image_.originals().pdb(body.module) == nullptr) {
    diagnostics.add(Problem::reference, concat("the source of ", Escaped{image_.modules().name(body.module)},
                                               " is not shown: it needs the PDB, which --pdb can name"));
  }
  if (!options_.il && !options_.source) {
    return;
  }
  for (const Bound& bound : body.debug.bounds) {
    if (bound.il >= 0) {
      pieces_.push_back({static_cast<uint32_t>(bound.il)});
    }
  }
  for (const InlineBound& position : shows_chains() ? std::span(body.inline_bounds) : std::span<const InlineBound>()) {
    if (const std::optional<uint32_t> il = outermost_il(body, position)) {
      pieces_.push_back({*il});
    }
  }
  std::ranges::sort(pieces_, {}, &Piece::start);
  pieces_.erase(std::ranges::unique(pieces_, {}, &Piece::start).begin(), pieces_.end());
  if (pieces_.empty()) {
    pieces_.emplace_back();
    show_piece(0);
  }
}

void SourceNotes::note_origin() {
  const MethodSource& source = body_->source;
  if (source.written_method != Token{}) {
    const size_t start = listing_.text.size();
    NamePrinter(image_.modules())
        .method(listing_.text << "State machine of ", {.module = body_->module, .token = source.written_method}, {},
                MethodStyle::declaration);
    listing_.add_note(LineKind::origin, start);
  }
  for (const Document* document : source.documents()) {
    listing_.check_size();
    std::string_view url;
    diagnostics_->attempt([&] { url = source.pdb->url_of(*document); });
    listing_.note(LineKind::origin, "File: ", Escaped{document->path}, url.empty() ? "" : "  ", Escaped{url});
    set_topic(listing_, OriginTopic::file);
  }
}

void SourceNotes::read_il() {
  if (image_.modules().find(body_->module) == nullptr) {
    listing_.note(LineKind::origin, "No IL: its assembly is missing");
    set_topic(listing_, OriginTopic::il);
  } else if (image_.originals().is_stripped(body_->module, body_->token)) {
    listing_.note(LineKind::origin, "No IL: it was stripped from the assembly");
    set_topic(listing_, OriginTopic::il);
  } else if (const std::optional<IlBody> il = image_.originals().il(body_->method)) {
    printer_.start(body_->module, body_->token);
    problems_.attempt([&] { note_locals(*il); });
    // One at a time, so that damage loses only what follows it.
    for (uint32_t offset = 0; offset < il->code.size(); offset = il_.back().end()) {
      il_.push_back(il->instruction_at(offset));
    }
  } else {
    listing_.note(LineKind::origin, "No IL: the compiler supplied this body");
    set_topic(listing_, OriginTopic::il);
  }
}

void SourceNotes::note_locals(const IlBody& il) {
  types_.clear();
  const Types locals = il.local_types(image_.modules().find(body_->module)->metadata(), body_->module, types_);
  Text& text = listing_.text;
  const size_t start = text.size();
  uint32_t slot = 0;
  for (TypeList each = types_[locals]; !each.empty(); each = each.rest(), ++slot) {
    listing_.check_size();
    printer_.type(text << (slot == 0 ? "Locals: [" : ", [") << slot << "] ", each.front());
    if (const LocalVariable* local = body_->source.local_at(slot, 0)) {
      text << ' ' << Escaped{local->name};
    }
  }
  if (slot > 0) {
    listing_.add_note(LineKind::origin, start);
    set_topic(listing_, OriginTopic::il);
  }
}

void SourceNotes::note_position(const InlineBound& position) {
  const std::optional<uint32_t> outermost = outermost_il(*body_, position);
  // The statement that code was inlined into stands before the inlinee's.
  if (position.context != 0 && outermost) {
    show_statement(*outermost, false);
  }
  if (options_.positions) {
    note_mark(position);
  }
  if (position.context == 0 && outermost) {
    show_statement(*outermost, true);
  } else if (const SequencePoint* point = body_->point_at(position)) {
    note_text(body_->inlines[position.context].source, *point);
  }
}

void SourceNotes::note_mark(const InlineBound& position) {
  listing_.check_size();
  const size_t start = listing_.text.size();
  if (options_.offsets == OffsetStyle::jit) {
    print_inline_chain(listing_.text, *body_, position);
  } else {
    listing_.text << IlLabel{static_cast<uint32_t>(position.bound.il)};
  }
  if (const SequencePoint* point = options_.lines ? body_->point_at(position) : nullptr) {
    listing_.text << "  " << FileAndLine{*point};
  }
  listing_.add_note(LineKind::position, start);
}

void SourceNotes::show_statement(uint32_t il, bool repeats_text) {
  const auto piece = std::ranges::lower_bound(pieces_, il, {}, &Piece::start);
  if (piece == pieces_.end()) {
    return;
  }
  if (!piece->is_shown) {
    show_piece(static_cast<size_t>(piece - pieces_.begin()));
  } else if (const SequencePoint* point = repeats_text ? body_->source.point_at(il) : nullptr) {
    note_text(body_->source, *point);
  }
}

void SourceNotes::finish() {
  for (size_t index = 0; index < pieces_.size(); ++index) {
    if (!pieces_[index].is_shown) {
      show_piece(index);
    }
  }
  if (!problems_.empty()) {
    diagnostics_->absorb(problems_, body_->name.view());
  }
}

void SourceNotes::show_piece(size_t index) {
  pieces_[index].is_shown = true;
  const uint32_t start = index == 0 ? 0 : pieces_[index].start;
  const uint32_t end = index + 1 < pieces_.size() ? pieces_[index + 1].start : UINT32_MAX;
  auto instruction = std::ranges::lower_bound(il_, start, {}, &IlInstruction::offset);
  const auto note_il_up_to = [&](uint32_t limit) {
    for (; instruction != il_.end() && instruction->offset < limit; ++instruction) {
      note_il(*instruction);
    }
  };
  // Optimised code has fewer bounds than statements.
  const std::span<const SequencePoint> points = body_->source.points;
  const SequencePoint* first = body_->source.point_at(start);
  for (const SequencePoint& point : points.subspan(first != nullptr ? static_cast<size_t>(first - points.data()) : 0)) {
    if (point.il >= end) {
      break;
    }
    note_il_up_to(point.il);
    note_text(body_->source, point);
  }
  note_il_up_to(end);
}

void SourceNotes::note_text(const MethodSource& source, const SequencePoint& point) {
  const bool was_just_shown =
      point.document == last_text_.document && point.line >= last_text_.line && point.end_line <= last_text_.end_line;
  if (!options_.source || source.pdb == nullptr || point.is_hidden() || was_just_shown) {
    return;
  }
  listing_.check_size();
  last_text_ = point;
  last_text_.end_line = std::min(point.end_line, point.line + limits::statement_lines - 1);
  const SourceText* text = files_.find(*source.pdb, *point.document, *diagnostics_);
  for (uint32_t number = point.line; text != nullptr && number <= last_text_.end_line; ++number) {
    if (const std::optional<std::string_view> line = text->line(number)) {
      const size_t start = listing_.text.size();
      print_source_line(listing_.text, number, *line);
      listing_.text << (number == last_text_.end_line && number < point.end_line ? " ..." : "");
      listing_.add_note(LineKind::source, start);
    }
  }
}

void SourceNotes::note_il(const IlInstruction& instruction) {
  listing_.check_size();
  Text& text = listing_.text;
  const size_t start = text.size();
  const size_t after_label = (text << IlLabel{instruction.offset} << ": ").size();
  if (!problems_.attempt([&] { printer_.instruction(text, instruction); })) {
    text.truncate(after_label);
    text << instruction.opcode->name << ' ' << instruction.token();
  }
  listing_.add_note(LineKind::il, start);
  Line& line = listing_.lines.back();
  line.number = instruction.offset;
  line.prefix_size = static_cast<uint8_t>(after_label - start);
  line.mnemonic_size = static_cast<uint8_t>(line.prefix_size + instruction.opcode->name.size() + 1);
  line.names_method = instruction.opcode->operand == IlOperand::method;
  line.names_labels = instruction.target_count() > 0;
}

} // namespace r2rscope

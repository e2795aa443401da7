#include "analysis/listing/side_by_side.h"

#include "analysis/listing/callees.h"
#include "analysis/listing/inline_chains.h"
#include "analysis/search/find_methods.h"
#include "base/limits.h"

#include <algorithm>
#include <utility>

namespace r2rscope {
namespace {

ListingOptions with_il(ListingOptions options) {
  options.il = true;
  options.name_detail = NameDetail::whole;
  return options;
}

} // namespace

SideBySideMaker::SideBySideMaker(const CodeSource& image, const ListingOptions& options)
    : lister_(image, with_il(options)), source_files_(options.source_map), stores_names_(image.traits().stores_names) {}

const SideBySide* SideBySideMaker::make(const Method& method, Diagnostics& diagnostics) {
  result_ = {.listing = lister_.list(method, diagnostics)};
  if (result_.listing == nullptr) {
    return nullptr;
  }
  const MethodBody& body = lister_.body();
  result_.body = &body;
  inlined_statements_.clear();
  files_.clear();
  file_indices_.clear();
  source_size_ = 0;
  read_positions(body);
  result_.pieces = static_cast<Group>(pieces_.size());
  collect_il();
  collect_callees();
  link_statements(body.source);
  mark_code(body);
  Diagnostics problems;
  problems.attempt([&] { std::ranges::for_each(files_, [&](const FileInHand& file) { add_file(file); }); });
  diagnostics.absorb(problems, body.name.view());
  return &result_;
}

void SideBySideMaker::read_positions(const MethodBody& body) {
  positions_.clear();
  for (const Bound& bound : body.debug.bounds) {
    if (bound.il < 0 || body.inline_bounds.empty()) {
      positions_.push_back({bound});
    }
  }
  positions_.insert(positions_.end(), body.inline_bounds.begin(), body.inline_bounds.end());
  // Of several at one offset the last counts, so an IL offset goes after a mark such as Epilog.
  std::ranges::stable_sort(positions_, {},
                           [](const InlineBound& each) { return std::pair(each.bound.native, each.bound.il >= 0); });
  pieces_.clear();
  for (const InlineBound& position : positions_) {
    if (const std::optional<uint32_t> il = outermost_il(body, position)) {
      pieces_.push_back(*il);
    }
  }
  std::ranges::sort(pieces_);
  pieces_.erase(std::ranges::unique(pieces_).begin(), pieces_.end());
}

std::optional<Group> SideBySideMaker::piece_at(uint32_t il) const {
  const auto after = static_cast<Group>(std::ranges::upper_bound(pieces_, il) - pieces_.begin());
  return after > 0 ? std::optional(after - 1) : std::nullopt;
}

void SideBySideMaker::collect_il() {
  for (const Line& line : result_.listing->lines) {
    if (line.kind == LineKind::il) {
      result_.il.push_back({line.number, piece_at(line.number), &line});
    }
  }
  std::ranges::sort(result_.il, {}, &SideBySide::IlRow::offset);
}

size_t SideBySideMaker::callee_size(const Line& line) {
  const auto [known, is_new] = callee_sizes_.try_emplace(line.target);
  if (is_new || stores_names_) {
    known->second = callee_of(lister_.describe_target(line, NameDetail::numbered)).size();
  }
  return known->second;
}

void SideBySideMaker::collect_callees() {
  for (const Line& line : result_.listing->lines) {
    const std::string_view name = result_.listing->text.view(line.name);
    result_.callees.push_back(name.empty() ? name
                                           : name.substr(name.size() - std::min(callee_size(line), name.size())));
  }
}

/// A piece can hold several statements, and a statement several pieces.
void SideBySideMaker::link_statements(const MethodSource& source) {
  for (const SequencePoint& point : source.points) {
    link(source, point, piece_at(point.il));
  }
  for (Group piece = 0; piece < pieces_.size(); ++piece) {
    if (const SequencePoint* point = source.point_at(pieces_[piece])) {
      link(source, *point, piece);
    }
  }
}

void SideBySideMaker::mark_code(const MethodBody& body) {
  const std::vector<Line>& lines = result_.listing->lines;
  auto function = body.functions.begin();
  auto next = positions_.begin();
  for (size_t index = 0; index < lines.size(); ++index) {
    if (lines[index].kind == LineKind::data) {
      result_.marks.push_back({index});
      return;
    }
    if (!lines[index].has_bytes()) {
      continue;
    }
    while (lines[index].rva - function->rva >= function->code.size() && function + 1 != body.functions.end()) {
      ++function;
    }
    const uint32_t offset = function->offset + (lines[index].rva - function->rva);
    const auto passed = std::exchange(next, std::find_if(next, positions_.end(), [&](const InlineBound& each) {
                                        return each.bound.native > offset;
                                      }));
    if (next == passed) {
      continue;
    }
    const InlineBound& position = *(next - 1);
    SideBySide::Mark& mark = result_.marks.emplace_back(SideBySide::Mark{.line = index, .context = position.context});
    if (const std::optional<uint32_t> il = outermost_il(body, position)) {
      mark.piece = piece_at(*il);
    }
    if (const SequencePoint* point = position.context != 0 ? body.point_at(position) : nullptr) {
      const auto unused = static_cast<Group>(pieces_.size() + inlined_statements_.size());
      mark.inlined_statement = inlined_statements_.emplace(point, unused).first->second;
      link(body.inlines[position.context].source, *point, mark.inlined_statement);
    }
  }
}

void SideBySideMaker::link(const MethodSource& source, const SequencePoint& point, std::optional<Group> group) {
  if (point.is_hidden()) {
    return;
  }
  const auto [index, is_new] = file_indices_.emplace(point.document, files_.size());
  FileInHand& file = is_new ? files_.emplace_back(FileInHand{point.document, source.pdb}) : files_[index->second];
  const uint32_t count = std::min(std::max(point.end_line, point.line) - point.line, limits::statement_lines - 1) + 1;
  for (uint32_t step = 0; step < count; ++step) {
    std::vector<Group>& groups = file.groups_by_line[point.line + step];
    if (group) {
      groups.push_back(*group);
    }
  }
}

void SideBySideMaker::add_file(const FileInHand& in_hand) {
  SideBySide::File& file = result_.files.emplace_back(SideBySide::File{in_hand.document});
  Diagnostics problems;
  const SourceText* text =
      in_hand.pdb != nullptr ? source_files_.find(*in_hand.pdb, *in_hand.document, problems) : nullptr;
  if (text == nullptr) {
    file.note = problems.empty() ? "for its text, pass the folder of that build and its PDB with --reference"
                                 : problems.list().front().message;
  }
  // No line is added for context: one beside a statement can be another member's, and a page is passed around.
  for (const auto& [number, groups] : in_hand.groups_by_line) {
    Text line;
    print_source_text(line, text != nullptr ? text->line(number).value_or("") : "");
    source_size_ += sizeof(SideBySide::SourceRow) + line.size();
    if (source_size_ > limits::listing_size) {
      fail(Problem::limit, "its source is longer than the limit of ", limits::listing_size >> 20, " MiB");
    }
    std::vector<Group>& kept = file.rows.emplace_back(SideBySide::SourceRow{number, groups, line.str()}).groups;
    std::ranges::sort(kept);
    kept.erase(std::ranges::unique(kept).begin(), kept.end());
  }
}

} // namespace r2rscope

#include "export/lines.h"

#include "base/escape.h"

#include <utility>

namespace r2rscope {

void Lines::start_unit(dwarf::Unit& unit) {
  unit_ = &unit;
  last_document_ = nullptr;
  listing_file_ = 0;
}

void Lines::begin(const Stretch& stretch, dwarf::Die function) {
  code_ = stretch.code;
  function_ = function;
  listed_ = context_.listing != nullptr ? context_.listing->find(*stretch.method) : IlListing::Part{};
  previous_ = nullptr;
  in_prolog_ = true;
}

LinePlace Lines::place_of(const InlinedFrame& frame) {
  return place_of(frame.point,
                  context_.listing != nullptr ? context_.listing->find_inlinee(frame.method) : IlListing::Part{},
                  frame.il);
}

LinePlace Lines::place_of(const SequencePoint* point, const IlListing::Part& listed, int32_t il) {
  if (const Document* document = point != nullptr ? point->document : nullptr) {
    if (std::exchange(last_document_, document) != document) {
      last_file_ = unit_->lines().file(document->path.empty() ? "?" : concat(Escaped{document->path}));
    }
    return {last_file_, point->line, point->column};
  }
  if (listed.empty() || il < 0) {
    return {};
  }
  listing_file_ = listing_file_ != 0 ? listing_file_ : unit_->lines().file(context_.listing->recorded_name());
  return {listing_file_, listed.line_of(static_cast<uint32_t>(il))};
}

void Lines::add(uint32_t offset, int32_t il, LinePlace place) {
  if (place.file == 0 && previous_ == nullptr) {
    return;
  }
  dwarf::LineRow row{offset, place.file != 0 ? place.file : previous_->file, place.line, place.column};
  row.is_statement = row.line != 0 && il != Bound::epilog;
  row.begins_epilog = il == Bound::epilog;
  row.ends_prolog = in_prolog_ && il >= 0 && row.line != 0;
  in_prolog_ = in_prolog_ && !row.ends_prolog;

  dwarf::LineProgram& lines = unit_->lines();
  if (previous_ == nullptr) {
    lines.begin_sequence(context_.address(code_.rva));
    unit_->set_number(function_, dwarf::Attribute::decl_file, row.file);
    unit_->set_number(function_, dwarf::Attribute::decl_line, row.line);
  } else if (std::tie(row.file, row.line, row.column) ==
                 std::tie(previous_->file, previous_->line, previous_->column) &&
             !row.ends_prolog && !row.begins_epilog && (previous_->is_statement || !row.is_statement)) {
    return;
  }
  lines.add(row);
  previous_ = &lines.last_row();
}

void Lines::end() {
  if (previous_ != nullptr) {
    unit_->lines().end_sequence(code_.size);
  }
}

} // namespace r2rscope

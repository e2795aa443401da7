#include "export/inlines.h"

#include "model/name_reader.h"

#include <algorithm>
#include <ranges>

namespace r2rscope {

void InlinedCalls::start_unit(dwarf::Unit& unit) {
  unit_ = &unit;
  origins_.clear();
}

void InlinedCalls::find_boundaries(const Stretch& stretch, const MethodBody& body) {
  boundaries_ = {0, stretch.code.size};
  const auto add_from = [&](const auto& sorted, const auto& native_of) {
    for (auto each = std::ranges::lower_bound(sorted, stretch.offset, {}, native_of);
         each != sorted.end() && native_of(*each) - stretch.offset < stretch.code.size; ++each) {
      boundaries_.push_back(native_of(*each) - stretch.offset);
    }
  };
  add_from(stretch.positions, [](const CodePosition& each) { return each.native; });
  add_from(body.inline_bounds, [](const InlineBound& each) { return each.bound.native; });
  std::ranges::sort(boundaries_);
  boundaries_.erase(std::ranges::unique(boundaries_).begin(), boundaries_.end());
}

dwarf::Die InlinedCalls::origin_of(std::string_view name) {
  uint32_t& known = origins_[name];
  if (known == KeyIndex::absent) {
    const dwarf::Die entry = unit_->add(dwarf::Unit::root, dwarf::Tag::subprogram);
    parse_name(name, name_);
    unit_->set_text(entry, dwarf::Attribute::name, name_.head());
    unit_->set_text(entry, dwarf::Attribute::linkage_name, name);
    unit_->set_number(entry, dwarf::Attribute::inlined, dwarf::was_inlined);
    known = static_cast<uint32_t>(entry);
  }
  return dwarf::Die{known};
}

InlinedCalls::Call& InlinedCalls::call_of(dwarf::Die caller, dwarf::Die origin, LinePlace place) {
  const auto [found, is_new] = calls_.try_emplace({caller, origin, place});
  Call& call = found->second;
  if (is_new) {
    call.entry = unit_->add(caller, dwarf::Tag::inlined_subroutine);
    unit_->set_reference(call.entry, dwarf::Attribute::abstract_origin, origin);
    if (place.file != 0) {
      unit_->set_number(call.entry, dwarf::Attribute::call_file, place.file);
      unit_->set_number(call.entry, dwarf::Attribute::call_line, place.line);
      unit_->set_number(call.entry, dwarf::Attribute::call_column, place.column);
    }
  }
  return call;
}

void InlinedCalls::describe(const Stretch& stretch, const MethodBody& body, dwarf::Die function, Lines& lines) {
  find_boundaries(stretch, body);
  calls_.clear();
  for (size_t next = 1; next < boundaries_.size(); ++next) {
    const uint32_t offset = boundaries_[next - 1];
    const dwarf::Range range{context_.address(stretch.code.rva + offset), boundaries_[next] - offset};
    const Frames frames = frames_at(stretch, stretch.code.rva + offset);
    dwarf::Die caller = function;
    LinePlace place = lines.place_of(*frames.position);
    for (const InlinedFrame& frame : std::views::reverse(frames.inlined)) {
      Call& call = call_of(caller, origin_of(frame.name), place);
      if (!call.code.empty() && call.code.back().start.value + call.code.back().size == range.start.value) {
        call.code.back().size += range.size;
      } else {
        call.code.push_back(range);
      }
      caller = call.entry;
      place = lines.place_of(frame);
    }
    lines.add(offset, frames.position->il, place);
  }
  for (const Call& call : std::views::values(calls_)) {
    unit_->set_code(call.entry, call.code);
  }
}

} // namespace r2rscope

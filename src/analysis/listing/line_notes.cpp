#include "analysis/listing/line_notes.h"

#include "analysis/listing/places.h"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <utility>

namespace r2rscope {
namespace {

constexpr uint32_t never = UINT32_MAX;

/// The JIT's names for the sets of registers, and ours for the stack.
constexpr std::array<std::string_view, 6> slot_groups{"gcrRegs",  "byrRegs", "gcrSlots",
                                                      "byrSlots", "gcrArgs", "byrArgs"};

size_t group_of(const GcSlot& slot) {
  return (slot.base == GcSlot::Base::reg ? 0U : 2U) + (slot.pushed ? 2U : 0U) + (slot.interior ? 1U : 0U);
}

/// Removes and returns the leading items that pass a test.
template <class Item, class Test> std::span<const Item> take_while(std::span<const Item>& items, const Test& test) {
  const std::span<const Item> taken(items.begin(), std::ranges::find_if_not(items, test));
  items = items.subspan(taken.size());
  return taken;
}

} // namespace

void LineNotes::start(const MethodBody& body, std::span<const uint32_t> empty_safepoints) {
  body_ = &body;
  bounds_ = options_.needs_bounds() ? std::span(body.debug.bounds) : std::span<const Bound>();
  chains_ = source_.shows_chains() ? std::span(body.inline_bounds) : std::span<const InlineBound>();
  changes_ = {};
  depths_ = {};
  depth_ = 0;
  if (options_.gc) {
    liveness_changes(body.gc, all_changes_, empty_safepoints);
    changes_ = all_changes_;
    depths_ = body.gc.stack_depths;
  }
  interruptible_edges_passed_ = 0;
  all_suspensions_.clear();
  for (size_t state = 0; options_.variables && state < body.kept_names.size(); ++state) {
    all_suspensions_.emplace_back(body.debug.suspension_points[state].native, state);
  }
  std::ranges::sort(all_suspensions_);
  suspensions_ = all_suspensions_;
  find_region_edges();
  find_next_offset();
}

void LineNotes::find_region_edges() {
  using enum RegionEdge::Kind;
  all_edges_.clear();
  for (uint32_t index = 0; options_.regions && index < body_->clauses.size(); ++index) {
    const ExceptionClause& clause = body_->clauses[index];
    const bool has_try = clause.try_start != clause.try_end;
    if (has_try) {
      all_edges_.push_back({clause.try_start, try_start, index});
      all_edges_.push_back({clause.try_end, try_end, index});
    }
    if (has_try && clause.has(ExceptionClause::duplicate)) {
      continue; // The original clause marks the handler.
    }
    all_edges_.push_back({clause.handler_start, handler_start, index});
    all_edges_.push_back({clause.handler_end, handler_end, index});
    if (clause.has(ExceptionClause::filter)) {
      all_edges_.push_back({clause.type_or_filter, filter_start, index});
    }
  }
  // Inner clauses are stored first, so they end first and start last.
  std::ranges::sort(all_edges_, {}, [](const RegionEdge& edge) {
    const bool is_start = edge.kind > try_end;
    return std::tuple(edge.offset, is_start, is_start ? ~edge.clause : edge.clause, edge.kind);
  });
  edges_ = all_edges_;
}

inline uint32_t LineNotes::interruptible_edge(size_t index) const {
  const std::vector<OffsetRange>& ranges = body_->gc.interruptible;
  if (!options_.gc || index / 2 >= ranges.size()) {
    return never;
  }
  return index % 2 == 0 ? ranges[index / 2].start : ranges[index / 2].end;
}

void LineNotes::find_next_offset() {
  next_offset_ = std::min(
      {edges_.empty() ? never : edges_.front().offset, changes_.empty() ? never : changes_.front().offset,
       bounds_.empty() ? never : bounds_.front().native, chains_.empty() ? never : chains_.front().bound.native,
       depths_.empty() ? never : depths_.front().offset, suspensions_.empty() ? never : suspensions_.front().first,
       interruptible_edge(interruptible_edges_passed_)});
}

void LineNotes::summarise(std::span<const Property> properties, Separator& comma) {
  for (const Property& property : properties) {
    if (property.brief.empty()) {
      continue;
    }
    listing_.text << comma << property.brief;
    if (property.kind == Property::Kind::number) {
      listing_.text << ' ' << property.value;
    } else if (property.kind != Property::Kind::flag) {
      listing_.text << ' ' << property.text;
    }
  }
}

void LineNotes::note_function(const Function& function) {
  if (function.offset > 0) {
    const std::string_view word = function.kind == FunctionKind::main ? "fragment" : function_kind_name(function.kind);
    listing_.note(LineKind::function, word, " of ", function.code.size(), " bytes");
    listing_.lines.back().mnemonic_size = static_cast<uint8_t>(word.size());
  }
  if (options_.unwind && !function.unwind.header.empty()) {
    const size_t start = listing_.text.size();
    listing_.text << "UnwindInfo: ";
    Separator comma;
    summarise(function.unwind.header, comma);
    listing_.add_note(LineKind::unwind, start);
  }
}

void LineNotes::note_gc_header() {
  const GcInfo& gc = body_->gc;
  if (gc.header.empty()) {
    return;
  }
  Text& text = listing_.text;
  size_t start = text.size();
  Separator comma;
  text << "GcInfo: " << comma;
  if (gc.omits_empty_safepoints) {
    text << "interruptible at calls";
  } else if (gc.interruptible.empty()) {
    text << gc.safepoints.size() << (gc.safepoints.size() == 1 ? " safepoint" : " safepoints");
  } else {
    text << "fully interruptible";
  }
  if (gc.frame_register != Register::none) {
    text << ", frame register " << architecture_.register_name(gc.frame_register);
  }
  summarise(gc.header, comma);
  listing_.add_note(LineKind::gc, start);

  for (size_t group = 2; group < slot_groups.size(); ++group) {
    start = text.size();
    Separator space(" ");
    for (const GcSlot& slot : gc.slots) {
      if (slot.untracked && group_of(slot) == group) {
        print_gc_slot(space.used() ? text << space : text << slot_groups[group] << " always [" << space, slot,
                      architecture_);
      }
    }
    if (space.used()) {
      text << ']';
      listing_.add_note(LineKind::gc, start);
    }
  }
}

void LineNotes::note_endings(uint32_t offset) {
  const auto has_ended = [&](const RegionEdge& edge) {
    return edge.offset < offset || (edge.offset == offset && edge.kind <= RegionEdge::Kind::try_end);
  };
  for (const RegionEdge& edge : take_while(edges_, has_ended)) {
    note_region_edge(edge);
  }
}

void LineNotes::note_beginnings(uint32_t offset) {
  if (!depths_.empty()) {
    note_stack_depth(offset);
  }
  note_gc(offset);
  for (const RegionEdge& edge : take_while(edges_, [&](const RegionEdge& each) { return each.offset <= offset; })) {
    note_region_edge(edge);
  }
  if (!suspensions_.empty()) {
    note_suspensions(offset);
  }
  note_positions(offset);
  find_next_offset();
}

void LineNotes::note_region_edge(const RegionEdge& edge) {
  using enum RegionEdge::Kind;
  const ExceptionClause& clause = body_->clauses[edge.clause];
  Text& text = listing_.text;
  const size_t start = text.size();
  text << (edge.kind <= try_end ? "end " : "");
  if (edge.kind == try_start || edge.kind == try_end) {
    text << "try";
  } else if (edge.kind == filter_start) {
    text << "filter";
  } else {
    text << (clause.try_start == clause.try_end ? "inlined " : "")
         << (clause.has(ExceptionClause::filter) ? "catch" : clause.kind());
  }
  if (const TextSpan type = body_->caught_types[edge.clause]; edge.kind == handler_start && type.size > 0) {
    text << ' ';
    listing_.append_name(body_->texts, body_->ordinals, type);
  }
  text << " (EH#" << edge.clause << ')';
  listing_.add_note(LineKind::region, start);
}

void LineNotes::note_gc(uint32_t offset) {
  const size_t passed_before = interruptible_edges_passed_;
  while (interruptible_edge(interruptible_edges_passed_) <= offset) {
    ++interruptible_edges_passed_;
  }
  if (interruptible_edges_passed_ % 2 != passed_before % 2) {
    listing_.note(LineKind::gc,
                  interruptible_edges_passed_ % 2 == 1 ? std::string_view("GC interruptible") : "GC not interruptible");
  }
  // Changes in the middle of an instruction stay apart from those at its end, or a slot could both die and live.
  while (!changes_.empty() && changes_.front().offset <= offset) {
    const uint32_t at = changes_.front().offset;
    note_gc_changes(take_while(changes_, [&](const GcTransition& change) { return change.offset == at; }));
  }
}

void LineNotes::note_gc_changes(std::span<const GcTransition> changes) {
  const std::vector<GcSlot>& slots = body_->gc.slots;
  const auto list_of = [&](const GcTransition& change) {
    return (group_of(slots[change.slot]) * 2) + (change.live ? 1 : 0);
  };
  unsigned lists = 0;
  for (const GcTransition& change : changes) {
    lists |= 1U << list_of(change);
  }
  Text& text = listing_.text;
  for (size_t group = 0; lists != 0; ++group, lists >>= 2) {
    if ((lists & 3) == 0) {
      continue;
    }
    const size_t start = text.size();
    text << slot_groups[group];
    for (size_t live = 0; live < 2; ++live) {
      std::string_view before = live == 1 ? " +[" : " -[";
      for (const GcTransition& change : changes) {
        if (list_of(change) == (group * 2) + live) {
          print_gc_slot(text << std::exchange(before, " "), slots[change.slot], architecture_);
        }
      }
      text << (((lists >> live) & 1) != 0 ? "]" : "");
    }
    listing_.add_note(LineKind::gc, start);
  }
}

void LineNotes::note_stack_depth(uint32_t offset) {
  for (const StackDepth& depth : take_while(depths_, [&](const StackDepth& each) { return each.offset <= offset; })) {
    const uint32_t before = std::exchange(depth_, depth.bytes);
    listing_.note(LineKind::gc, depth_ > before ? std::string_view("args push ") : "args pop ",
                  std::max(depth_, before) - std::min(depth_, before), ", depth ", depth_);
  }
}

void LineNotes::note_suspensions(uint32_t offset) {
  Text& text = listing_.text;
  for (const auto& [native, state] : take_while(suspensions_, [&](const auto& each) { return each.first <= offset; })) {
    const size_t start = text.size();
    text << "await " << state;
    std::string_view before = " keeps ";
    const std::vector<KeptVariable>& variables = body_->debug.suspension_points[state].variables;
    for (size_t index = 0; index < variables.size(); ++index) {
      text << std::exchange(before, ", ") << body_->texts.view(body_->kept_names[state][index]) << " at +"
           << Hex{variables[index].offset};
    }
    listing_.add_note(LineKind::variables, start);
  }
}

void LineNotes::note_positions(uint32_t offset) {
  std::optional<int32_t> previous;
  for (const Bound& bound : take_while(bounds_, [&](const Bound& each) { return each.native <= offset; })) {
    if (std::exchange(previous, bound.il) == bound.il) {
      continue;
    }
    if (const std::string_view special = special_bound_name(bound.il); special.empty()) {
      if (!source_.shows_chains()) {
        source_.note_position({bound});
      }
    } else if (options_.positions) {
      listing_.note(LineKind::position, special);
    }
  }
  for (const InlineBound& chain :
       take_while(chains_, [&](const InlineBound& each) { return each.bound.native <= offset; })) {
    source_.note_position(chain);
  }
}

} // namespace r2rscope

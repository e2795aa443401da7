#include "model/code_positions.h"

#include <algorithm>
#include <ranges>

namespace r2rscope {
namespace {

/// A prolog belongs to the first line that follows it, even if hidden code comes between.
void place_prologs(std::span<CodePosition> positions) {
  int32_t next_il = Bound::no_mapping;
  SequencePoint next_line;
  for (CodePosition& position : std::views::reverse(positions)) {
    if (position.il >= 0) {
      next_il = position.il;
      next_line = position.point.is_hidden() && next_line.document != nullptr ? next_line : position.point;
    } else if (position.il == Bound::prolog) {
      position.nearest_il = next_il;
      position.point = next_line;
    }
  }
}

void place_epilogs(std::span<CodePosition> positions) {
  const CodePosition* previous = nullptr;
  for (CodePosition& position : positions) {
    if (position.il >= 0) {
      previous = &position;
    } else if (position.il == Bound::epilog && previous != nullptr) {
      position.nearest_il = previous->il;
      position.point = previous->point;
    }
  }
}

void add_positions(const MethodBody& body, uint32_t start, uint32_t end, std::vector<CodePosition>& positions) {
  const size_t first = positions.size();
  positions.push_back({.native = start});
  const std::vector<Bound>& bounds = body.debug.bounds;
  for (auto bound = std::ranges::lower_bound(bounds, start, {}, &Bound::native);
       bound != bounds.end() && bound->native < end; ++bound) {
    const uint32_t native = std::max(bound->native, positions.back().native);
    CodePosition& position = positions.emplace_back();
    position.native = native;
    position.il = bound->il;
    position.nearest_il = std::max(bound->il, Bound::no_mapping);
    const bool may_have_line = !body.source.points.empty() && bound->il >= 0;
    if (const SequencePoint* point = may_have_line ? body.source.point_at(static_cast<uint32_t>(bound->il)) : nullptr) {
      position.point = *point;
    }
  }
  place_prologs(std::span(positions).subspan(first));
  place_epilogs(std::span(positions).subspan(first));
}

/// The inlinee of the method itself that holds a context. Null for the method, and where a parent is not known.
const InlineContext* outermost_inlinee(const MethodBody& body, uint32_t index) {
  const InlineContext* context = &body.inlines[index];
  while (context->parent.value_or(0) != 0) {
    context = &body.inlines[context->parent.value_or(0)];
  }
  return context->parent ? context : nullptr;
}

/// Where an inlinee runs, the method is at the line of its call. The bounds tell only where the IL stack was last
/// empty, which can be lines before.
void follow_inlinees(const MethodBody& body, std::vector<CodePosition>& positions) {
  const std::vector<CodePosition> stored = positions;
  for (const auto& [bound, context] : body.inline_bounds) {
    CodePosition position = position_at(stored, bound.native);
    position.native = bound.native;
    if (const InlineContext* inlinee = outermost_inlinee(body, context);
        inlinee != nullptr && inlinee->call_il >= 0 && position.il >= 0) {
      const SequencePoint* point = body.source.point_at(static_cast<uint32_t>(inlinee->call_il));
      position.nearest_il = inlinee->call_il;
      position.point = point != nullptr ? *point : SequencePoint{};
    }
    positions.push_back(position);
  }
  std::ranges::stable_sort(positions, {}, &CodePosition::native);
}

} // namespace

void find_code_positions(const MethodBody& body, std::vector<CodePosition>& positions) {
  positions.clear();
  positions.reserve(body.debug.bounds.size() + body.functions.size());
  uint32_t start = 0;
  for (const Function& function : body.functions) {
    if (function.starts_funclet) {
      add_positions(body, start, function.offset, positions);
      start = function.offset;
    }
  }
  add_positions(body, start, body.size, positions);
  if (body.inlines.size() > 1) {
    follow_inlinees(body, positions);
  }
  // Of several at one offset, all but the last became no code.
  const auto dropped = std::ranges::unique(std::views::reverse(positions), {}, &CodePosition::native);
  positions.erase(positions.begin(), positions.begin() + static_cast<ptrdiff_t>(dropped.size()));
}

const CodePosition& position_at(std::span<const CodePosition> positions, uint32_t native) {
  return *(std::ranges::upper_bound(positions.subspan(1), native, {}, &CodePosition::native) - 1);
}

} // namespace r2rscope

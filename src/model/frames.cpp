#include "model/frames.h"

#include <algorithm>

namespace r2rscope {

std::vector<InlinedFrame> InlineTree::frames_at(uint32_t offset) const {
  const auto after =
      std::ranges::upper_bound(bounds_, offset, {}, [](const InlineBound& each) { return each.bound.native; });
  if (after == bounds_.begin()) {
    return {};
  }
  std::vector<InlinedFrame> frames;
  int32_t il = after[-1].bound.il;
  for (uint32_t index = after[-1].context; index != 0; index = contexts_[index].parent.value_or(0)) {
    const InlineContext& context = contexts_[index];
    frames.push_back({std::string_view(texts_).substr(context.name.offset, context.name.size), il,
                      il >= 0 ? context.source.point_at(static_cast<uint32_t>(il)) : nullptr, context.method});
    il = context.call_il >= 0 ? context.call_il : context.statement.il;
  }
  return frames;
}

} // namespace r2rscope

#pragma once

#include "model/method_body.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// A method that was inlined, and where in it some code is.
struct InlinedFrame {
  /// Escaped.
  std::string_view name;
  /// Of the statement, or in an outer frame of the call. `no_mapping` where that could not be established.
  int32_t il = Bound::no_mapping;
  /// Null without a line.
  const SequencePoint* point = nullptr;
  /// Only its module and token.
  Method method;
};

/// What of a body tells its frames, kept after the body has gone.
class InlineTree {
public:
  explicit InlineTree(const MethodBody& body)
      : contexts_(body.inlines), bounds_(body.inline_bounds), texts_(body.texts.view()) {}

  /// At an offset from the method's start, the innermost first. They last as long as the tree.
  std::vector<InlinedFrame> frames_at(uint32_t offset) const;

private:
  std::vector<InlineContext> contexts_;
  std::vector<InlineBound> bounds_;
  std::string texts_;
};

} // namespace r2rscope

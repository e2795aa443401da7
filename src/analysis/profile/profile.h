#pragma once

// Samples as functions and lines, in which an inlinee is a function like any other. All names are escaped.

#include "base/diagnostics.h"
#include "model/code_source.h"
#include "model/samples.h"

#include <span>
#include <string>
#include <vector>

namespace r2rscope {

struct Profile {
  static constexpr uint32_t none = UINT32_MAX;

  struct Function {
    std::string name;
    /// Empty for a managed method.
    std::string library;
    /// None for a managed method.
    std::optional<SymbolKind> kind;
    uint64_t self = 0;
    /// With all that it called. A sample counts once, however deep the recursion.
    uint64_t total = 0;
    /// Of `total`, the samples in which its outermost frame was inlined.
    uint64_t inlined = 0;
    /// Those that hold its code, as their own or as an inlinee's. The one in which it ran most comes first.
    std::vector<const Method*> bodies;
  };

  struct Frame {
    uint32_t function = 0;
    bool is_inlined = false;
    /// Null without a line.
    const Document* document = nullptr;
    uint32_t line = 0;
  };

  /// A node of the tree of calls.
  struct Call {
    /// An earlier call.
    uint32_t caller = none;
    uint32_t function = 0;
    bool is_inlined = false;
  };

  struct Stack {
    /// The innermost.
    uint32_t call = 0;
    /// Among `samples->threads`.
    uint32_t thread = 0;
    uint64_t samples = 0;
  };

  struct Line {
    uint32_t function = 0;
    /// Without its folder.
    std::string file;
    uint32_t line = 0;
    uint64_t self = 0;
  };

  /// One compilation, with all that was inlined into it.
  struct Body {
    const Method* method = nullptr;
    uint32_t function = 0;
    std::string tier;
    uint64_t self = 0;
  };

  /// A tier, the GC, the JIT, the kernel and so on. Each sample is in one.
  struct Part {
    std::string name;
    uint64_t samples = 0;
  };

  /// Throws if the source has no samples. It must outlive the result.
  static Profile of(const CodeSource& source, Diagnostics& diagnostics);

  const CodeSource* source = nullptr;
  const Samples* samples = nullptr;

  std::vector<Function> functions;
  /// For each of `samples->places`, the innermost first. Only the last is not inlined.
  std::vector<std::vector<Frame>> frames_of_place;
  std::vector<Call> calls;
  /// No two have the same call and thread.
  std::vector<Stack> stacks;

  // These three have the hottest first.
  std::vector<Line> lines;
  std::vector<Body> bodies;
  std::vector<Part> parts;

  /// The indices of the functions, the highest first.
  std::vector<uint32_t> ranked_by(uint64_t Function::* count) const;
};

} // namespace r2rscope

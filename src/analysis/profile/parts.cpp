#include "analysis/profile/parts.h"

#include "base/escape.h"

#include <algorithm>

namespace r2rscope {
namespace {

std::string_view part_name(SymbolKind kind) {
  switch (kind) {
  case SymbolKind::stub: return "Stubs";
  case SymbolKind::runtime: return "Runtime";
  case SymbolKind::gc: return "GC";
  case SymbolKind::jit: return "JIT";
  case SymbolKind::native: return "Native libraries";
  case SymbolKind::kernel: return "Kernel";
  case SymbolKind::unknown: break;
  }
  return "Unknown";
}

/// By frame. Meaningless for one in a body.
std::vector<SymbolKind> kinds_of_frames(const Samples& samples) {
  std::vector<SymbolKind> kinds;
  kinds.reserve(samples.frames.size());
  for (const CapturedFrame& frame : samples.frames) {
    const Samples::Place& place = samples.places[frame.place];
    const SymbolKind own = place.body != nullptr ? SymbolKind::unknown : samples.symbols[place.symbol].kind;
    const SymbolKind callers = frame.caller != CapturedFrame::none ? kinds[frame.caller] : own;
    const bool inherits = callers == SymbolKind::gc || (callers == SymbolKind::jit && own != SymbolKind::gc);
    kinds.push_back(inherits && place.body == nullptr ? callers : own);
  }
  return kinds;
}

bool is_gc_thread(const Samples::Thread& thread) {
  return thread.name == ".NET BGC" || thread.name == ".NET Server GC";
}

} // namespace

std::vector<Profile::Part> find_parts(const CodeSource& source, const Samples& samples) {
  const std::vector<SymbolKind> kinds = kinds_of_frames(samples);
  std::map<std::string_view, uint64_t> counts{{part_name(SymbolKind::gc), 0}, {part_name(SymbolKind::jit), 0}};
  for (const CapturedStack& stack : samples.stacks) {
    if (const Method* body = samples.places[samples.frames[stack.frame].place].body) {
      counts[source.compilation_of(*body).value_or(Compilation{}).tier] += stack.samples;
    } else {
      counts[part_name(is_gc_thread(samples.threads[stack.thread]) ? SymbolKind::gc : kinds[stack.frame])] +=
          stack.samples;
    }
  }

  std::vector<Profile::Part> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) {
    parts.push_back({concat(Escaped{name}), count});
  }
  std::ranges::stable_sort(parts, std::greater(), &Profile::Part::samples);
  return parts;
}

} // namespace r2rscope

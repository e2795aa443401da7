#pragma once

// Which arguments of a lazily bound call are references, for a collection that happens while the call is being bound
// (the runtime's gcrefmap.h, and FindGCRefMap in its frames.cpp).

#include "base/names.h"
#include "base/readers.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

struct GcRefMap {
  struct Argument {
    /// In pointer-sized words: the argument registers, then the stack.
    uint32_t position = 0;
    uint32_t kind = 0;

    bool operator==(const Argument&) const = default;
  };

  /// Words that the callee pops, where callees do.
  std::optional<uint32_t> stack_pop;
  std::vector<Argument> arguments;
};

NameTable gc_ref_kind_names();

/// A reader at the first of an import section's maps. There is one for each cell, end to end.
ByteReader first_gc_ref_map(Bytes table);
GcRefMap read_gc_ref_map(ByteReader& reader, bool callee_pops);

} // namespace r2rscope

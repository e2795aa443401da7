#pragma once

// Which methods were inlined into which, in the section's three generations (the runtime's inlinetracking.cpp and
// crossgen2's InliningInfoNode.cs).

#include "base/bytes.h"
#include "formats/metadata/token.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

struct InlinedMethod {
  /// The method is outside the version bubble, and `index` is a cell of the import section of IL body checks.
  bool is_cell = false;
  /// Otherwise it is a MethodDef row.
  uint32_t index = 0;
  /// Unset for the assembly that the section belongs to.
  std::optional<ModuleIndex> module;

  bool operator==(const InlinedMethod&) const = default;
};

struct Inlining {
  InlinedMethod inlinee;
  std::vector<InlinedMethod> inliners;
};

/// This form gives no module, yet the compiler lists the methods of CoreLib that it may inline anywhere, by their
/// rows in CoreLib. So an inlinee's row may not be one of this assembly.
std::vector<Inlining> decode_inlining(Bytes section);
std::vector<Inlining> decode_inlining2(Bytes section);
/// `multi_module` is the header's flag of that name.
std::vector<Inlining> decode_cross_module_inlining(Bytes section, bool multi_module);

} // namespace r2rscope

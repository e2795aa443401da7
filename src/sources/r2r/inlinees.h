#pragma once

// What an image says was inlined into each method. It keeps that so that a profiler can replace an inlinee, so there
// are no offsets, no nesting and no generic arguments, and methods that can never be replaced are left out.

#include "base/diagnostics.h"
#include "formats/metadata/signature.h"
#include "formats/r2r/codec/inlining.h"
#include "model/modules.h"
#include "sources/r2r/image_modules.h"
#include "sources/r2r/imports.h"

#include <span>
#include <vector>

namespace r2rscope {

/// A method of an inlining table that belongs to `module`, as the result's `member`.
Fixup read_inlined_method(const InlinedMethod& method, ModuleIndex module, const Imports& imports);
void print_inlined_method(Text& out, const InlinedMethod& method, ModuleIndex module, const Modules& modules,
                          const Imports& imports);

class Inlinees {
public:
  struct Entry {
    ModuleIndex inliner_module{};
    Token inliner{};
    InlinedMethod inlinee;
    /// Of the table that lists it.
    ModuleIndex module{};
  };

  Inlinees(const ImageHeader& header, const Modules& modules, std::span<const Component> components,
           const Imports& imports);

  std::span<const Entry> of(ModuleIndex module, Token method) const;
  /// Why some may be missing.
  const std::vector<Diagnostic>& problems() const { return problems_; }

private:
  void add(const std::vector<Inlining>& table, ModuleIndex module, const Imports& imports);

  /// By inliner.
  std::vector<Entry> entries_;
  std::vector<Diagnostic> problems_;
};

} // namespace r2rscope

#pragma once

// Which of the methods that an image's assemblies define have no native code.

#include "base/diagnostics.h"
#include "model/code_source.h"

#include <array>
#include <map>
#include <vector>

namespace r2rscope {

/// Each MethodDef of the image's chosen assemblies, by module and token, and with no code. Where the runtime gives a
/// method an async variant, that follows it.
std::vector<Method> defined_methods(const CodeSource& image);

/// Whether a defined method has IL, or the runtime writes some for it, as for a P/Invoke.
bool needs_code(const CodeSource& image, const Method& method);

class CompiledMethods {
public:
  explicit CompiledMethods(const CodeSource& image);

  /// Whether the image has code for a defined method, or for any instance of it.
  bool contains(const Method& method) const;

private:
  /// By module, variant and row.
  std::map<ModuleIndex, std::array<std::vector<bool>, 2>> rows_;
};

} // namespace r2rscope

#pragma once

// What code depends on that its instructions do not show: the checks that the runtime makes before it uses the code,
// and the native function that a P/Invoke stands for.

#include "model/code_source.h"
#include "model/references.h"

#include <set>
#include <string>

namespace r2rscope {

/// Lines of escaped text, with none of the numbers of generated names.
using Premises = std::set<std::string>;

/// Not shared between threads.
class PremiseReader {
public:
  explicit PremiseReader(const CodeSource& image) : image_(image), references_(image.make_references()) {}

  Premises of(const Method& method, Diagnostics& diagnostics);
  /// Of all the image's code. The builds of the assemblies in `compared` are left out, since any edit changes them.
  Premises of_image(const std::set<std::string_view>& compared, Diagnostics& diagnostics);

private:
  void add_native_import(const Method& method, Premises& premises) const;

  const CodeSource& image_;
  std::unique_ptr<References> references_;
};

/// Those of `these` that `others` lacks.
Premises premises_not_in(const Premises& these, const Premises& others);

} // namespace r2rscope

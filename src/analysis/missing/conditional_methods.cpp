#include "analysis/missing/conditional_methods.h"

#include "sources/r2r/conditions.h"
#include "sources/r2r/image.h"

namespace r2rscope {

std::vector<Method> find_conditional_methods(const CodeSource& image, const MethodQuery& query,
                                             Diagnostics& diagnostics) {
  std::vector<Method> methods = find_methods(image, query, diagnostics);
  Conditions conditions(require_image(image));
  std::erase_if(methods, [&](const Method& method) {
    bool has_none = true;
    diagnostics.attempt([&] { has_none = conditions.of(method).empty(); });
    return has_none;
  });
  return methods;
}

} // namespace r2rscope

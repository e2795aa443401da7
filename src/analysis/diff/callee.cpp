#include "analysis/diff/callee.h"

#include "analysis/diff/hash.h"
#include "analysis/diff/stable_names.h"
#include "model/name_reader.h"

#include <string>

namespace r2rscope {

Callee Callee::named(std::string_view name, Text& scratch) {
  if (name.empty()) {
    return {};
  }
  scratch.clear();
  print_without_ordinals(scratch, name);
  Name parsed;
  parse_name(scratch.view(), parsed);
  return {hash_text(scratch.view()) | 1, hash_text(parsed.plain_path()), name.find(':') != std::string_view::npos};
}

Likeness compare_callees(const Callee& before, const Callee& after) {
  // Whether a call without a name is checked depends on its operand, and so its line says.
  if (before.whole == after.whole || before.whole == 0 || after.whole == 0) {
    return Likeness::same;
  }
  // The notations do not agree on parameters, so this may be another overload.
  return before.is_in_jit_notation != after.is_in_jit_notation && before.bare == after.bare ? Likeness::unchecked
                                                                                            : Likeness::different;
}

} // namespace r2rscope

#include "analysis/diff/callee.h"

#include "analysis/diff/stable_names.h"
#include "model/name_match.h"
#include "model/name_reader.h"

#include <string>

namespace r2rscope {

Callee Callee::named(std::string_view name, Text& scratch) {
  scratch.clear();
  print_without_ordinals(scratch, name);
  return {scratch.str()};
}

Likeness compare_callees(const Callee& before, const Callee& after) {
  // Whether a call without a name is checked depends on its operand, and so its line says.
  if (before.name == after.name || before.name.empty() || after.name.empty()) {
    return Likeness::same;
  }
  Name first;
  Name second;
  parse_name(before.name, first);
  parse_name(after.name, second);
  // They may also be two overloads.
  return may_be_jit_name_for(first, second) || may_be_jit_name_for(second, first) ? Likeness::unchecked
                                                                                  : Likeness::different;
}

} // namespace r2rscope

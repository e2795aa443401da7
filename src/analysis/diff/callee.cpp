#include "analysis/diff/callee.h"

#include "model/name_match.h"

namespace r2rscope {

Likeness compare_callees(const Callee& before, const Callee& after) {
  // Whether a call without a name is checked depends on its operand, and so its line says.
  if (before == nullptr || after == nullptr || before->view() == after->view()) {
    return Likeness::same;
  }
  // They may also be two overloads.
  return may_be_jit_name_for(*before, *after) || may_be_jit_name_for(*after, *before) ? Likeness::unchecked
                                                                                      : Likeness::different;
}

} // namespace r2rscope

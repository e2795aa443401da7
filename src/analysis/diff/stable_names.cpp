#include "analysis/diff/stable_names.h"

#include "analysis/diff/hash.h"
#include "model/generated_names.h"

namespace r2rscope {

void print_signature_key(Text& out, const Name& declaration) {
  size_t printed = 0;
  for (const NamePart& part : declaration.parts) {
    if (part.role == NameRole::label) {
      declaration.ordinals.print_without(out, declaration.text, span_between(printed, part.span.offset));
      printed = end_of(part.span);
    }
  }
  declaration.ordinals.print_without(out, declaration.text, declaration.text.since(printed));
}

uint64_t hash_of_lambda(const Name& name) {
  return GeneratedName::of(name.view(name.member)).is_function()
             ? hash_text(name.view(span_between(name.owner.offset, end_of(name.member))))
             : 0;
}

} // namespace r2rscope

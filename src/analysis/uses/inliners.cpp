#include "analysis/uses/inliners.h"

#include <set>

namespace r2rscope {

Inliners::Inliners(const R2rImage& image, Diagnostics& diagnostics) {
  for (const Diagnostic& problem : image.inlinees().problems()) {
    diagnostics.add(problem.problem, problem.message);
  }
  std::set<Definition> compiled;
  for (const Method& method : image.methods().all()) {
    compiled.insert({method.module, method.token});
  }
  for (const Definition& inliner : compiled) {
    for (const Inlinees::Entry& entry : image.inlinees().of(inliner.module, inliner.token)) {
      // A cell is a method of another version bubble.
      if (!entry.inlinee.is_cell) {
        const Token inlinee = make_token(Table::method_def, entry.inlinee.index);
        by_inlinee_[{entry.inlinee.module.value_or(entry.module), inlinee}].push_back(inliner);
      }
    }
  }
}

std::span<const Inliners::Definition> Inliners::of(const Method& inlinee) const {
  const auto found = by_inlinee_.find({inlinee.module, inlinee.token});
  return found != by_inlinee_.end() ? std::span(found->second) : std::span<const Definition>();
}

} // namespace r2rscope

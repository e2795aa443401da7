#include "base/diagnostics.h"

#include "base/limits.h"

#include <utility>

namespace r2rscope {

Diagnostics& Diagnostics::unreported() {
  static Diagnostics nothing = [] {
    Diagnostics made;
    made.keeps_nothing_ = true;
    return made;
  }();
  return nothing;
}

void Diagnostics::add(Problem problem, std::string message) {
  if (keeps_nothing_ || seen_.contains(message)) {
    return;
  }
  // A limit explains why something is missing, so noise must not crowd it out.
  constexpr size_t room_for_limits = 10;
  if (kept_.size() >= limits::diagnostics + (problem == Problem::limit ? room_for_limits : 0)) {
    ++dropped_;
    return;
  }
  seen_.insert(message);
  kept_.push_back({problem, std::move(message)});
}

void Diagnostics::absorb(Diagnostics& part, std::string_view subject) {
  if (part.empty()) {
    return;
  }
  for (Diagnostic& diagnostic : part.kept_) {
    add(diagnostic.problem,
        subject.empty() ? std::move(diagnostic.message) : concat(subject, ": ", diagnostic.message));
  }
  if (!keeps_nothing_) {
    dropped_ += part.dropped_;
  }
  part = {};
}

std::vector<Diagnostic> Diagnostics::list() const {
  std::vector<Diagnostic> all = kept_;
  if (dropped_ > 0) {
    all.push_back({Problem::limit, concat(dropped_, " more problems are past the limit of ", limits::diagnostics)});
  }
  return all;
}

} // namespace r2rscope

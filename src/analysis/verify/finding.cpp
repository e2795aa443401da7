#include "analysis/verify/finding.h"

#include "base/limits.h"

#include <algorithm>
#include <array>
#include <iterator>

namespace r2rscope {
namespace {

struct CheckKind {
  std::string_view code;
  Severity severity = Severity::error;
};

/// In the order of Check.
constexpr auto check_kinds = std::to_array<CheckKind>({
    {"table-damaged"},
    {"table-out-of-range"},
    {"table-overlap"},
    {"table-unsorted"},
    {"function-unowned"},
    {"signature-unresolved"},
    {"code-undecoded", Severity::note},
    {"branch-off-instruction"},
    {"prolog-mismatch"},
    {"probe-without-unwind", Severity::note},
    {"safepoint-without-call"},
    {"safepoint-after-tail-call", Severity::note},
    {"bound-off-instruction"},
    {"range-off-instruction"},
    {"region-off-instruction"},
    {"variable-outside-frame"},
    {"slot-outside-frame"},
    {"offsets-undivided"},
    {"il-invalid", Severity::suspect},
    {"bound-off-il", Severity::suspect},
    {"call-unexplained", Severity::suspect},
    {"string-unexplained", Severity::suspect},
    {"round-trip"},
});
static_assert(check_kinds.size() == static_cast<size_t>(Check::round_trip) + 1);

} // namespace

std::string_view check_code(Check check) { return check_kinds.at(static_cast<size_t>(check)).code; }

Severity severity_of(Check check) { return check_kinds.at(static_cast<size_t>(check)).severity; }

std::string_view severity_name(Severity severity) {
  return std::to_array<std::string_view>({"note", "suspect", "error"}).at(static_cast<size_t>(severity));
}

void Findings::keep(Check check, Rva rva, std::string message) {
  if (bytes_ > limits::findings_size) {
    return;
  }
  bytes_ += sizeof(Finding) + method_.size() + message.size();
  list_.push_back({check, std::string(method_), rva, std::move(message)});
  if (bytes_ > limits::findings_size) {
    list_.push_back(
        {Check::table_damaged, "", rva,
         concat("the findings are past the limit of ", limits::findings_size >> 20, " MiB, so some are left out")});
  }
}

void Findings::absorb(Check check, Rva rva, Diagnostics& problems) {
  if (problems.empty()) {
    return;
  }
  const std::string subject = concat(method_, ": ");
  for (const Diagnostic& problem : problems.list()) {
    add(check, rva,
        std::string_view(problem.message).substr(problem.message.starts_with(subject) ? subject.size() : 0));
  }
  problems = {};
}

void Findings::move_to(std::vector<Finding>& all) {
  std::ranges::move(list_, std::back_inserter(all));
  list_.clear();
}

} // namespace r2rscope

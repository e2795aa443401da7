#pragma once

// The summary that people read, worded once for text, Markdown and the page.

#include "report/diff/view.h"

#include <string>
#include <vector>

namespace r2rscope {

struct SummaryRow {
  /// Escaped.
  std::string name;
  Growth growth;
  /// Of a method, among the comparison's that are unequal.
  size_t index = 0;
};

struct Ranking {
  enum class Subject : uint8_t { methods, files, other };

  std::string title;
  Subject subject = Subject::other;
  std::vector<SummaryRow> rows;
  /// How many rows there would be without `top`.
  size_t count = 0;
  /// Otherwise its rows have only names.
  bool has_numbers = true;
  /// It ranks what the one before it does, in another order.
  bool is_reordering = false;
};

struct DiffSummary {
  /// A row for each metric.
  std::vector<SummaryRow> totals;
  /// How many files and methods differ, and whether the budget is kept. They hold no text from an input.
  std::vector<std::string> sentences;
  /// As `gate_failures` gives them.
  std::vector<std::string> failures;
  /// Each with as many rows as the view's `top` allows.
  std::vector<Ranking> rankings;

  /// Cut to `top` rows, and without those that would then say nothing.
  std::vector<Ranking> rankings_of_top(size_t top) const;
};

DiffSummary summarize(const DiffView& view);
/// As if `metric` had been asked for first, with every row. Methods have indices and no names. Which rankings there
/// are does not depend on the metric.
DiffSummary summarize_whole(const DiffResult& result, Metric metric);

/// `+12`, `-3` or `0`.
std::string delta_text(Growth growth);
/// `+1.25%`; empty if nothing changed or there was nothing before.
std::string percent_text(Growth growth);
/// A sentence for each reason why `--max-growth` fails; none if it passes or was not given.
std::vector<std::string> gate_failures(const DiffResult& result);

} // namespace r2rscope

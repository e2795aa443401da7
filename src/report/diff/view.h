#pragma once

// What every form of diff's output shares.

#include "analysis/diff/budget.h"
#include "analysis/diff/comparison.h"
#include "analysis/diff/listing_diff.h"
#include "analysis/diff/other_files.h"

#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

/// A comparison, and how much of it to show.
struct DiffView {
  const Comparison& comparison;
  /// As they were typed.
  std::string base_path;
  std::string new_path;
  /// Rows in each ranking.
  size_t top = 0;
  /// Methods to list: those whose size changed most.
  size_t listings = 0;
  /// Unchanged lines around each change.
  size_t context = 0;
  /// For the total of the first metric.
  std::optional<Budget> budget;
  OtherFiles other_files;

  Metric first_metric() const { return comparison.request().metrics.front(); }
  /// Those that were measured.
  std::vector<Metric> known_metrics() const;
  /// What the budget is for.
  Growth judged_growth() const { return comparison.totals().growth_with_lost(first_metric()); }
  bool is_within_budget() const { return !budget || budget->allows(judged_growth()); }
  /// In code, in its conditions, or in an IL-only assembly. Other files, such as PDBs, hold no methods.
  bool has_differences() const;
  /// For each of the comparison's differences, whether it gets a listing.
  std::vector<bool> choose_listings() const;
};

/// Prints the methods of a comparison. Not shared between threads.
class PairPrinter {
public:
  explicit PairPrinter(const Comparison& comparison) : comparison_(comparison), differ_(comparison) {}

  struct Description {
    std::string name;
    /// Empty for precompiled code.
    std::string tier;
  };

  Description describe(const MethodDigest& method);
  /// The signature, after its file if there are several, and before its tiers if it has any.
  std::string title(const MethodPair& pair);

  struct Row {
    ListingDiff::Change change = ListingDiff::Change::same;
    /// As `disasm --naked` prints it. Of the new side, unless it was removed.
    std::string_view text;
  };

  /// Both listings as one. Lasts until the next call.
  std::span<const Row> rows(const MethodPair& pair);
  /// The hunks of a unified diff.
  void print_hunks(Text& out, const MethodPair& pair, size_t context, bool color);

private:
  const Comparison& comparison_;
  const Image* image_ = nullptr;
  std::unique_ptr<MethodReader> reader_;
  ListingDiffer differ_;
  Text before_;
  Text after_;
  std::vector<Row> rows_;
};

} // namespace r2rscope

#pragma once

// The request and the result of `diff`.

#include "analysis/diff/budget.h"
#include "analysis/diff/comparison.h"
#include "analysis/diff/other_files.h"
#include "sources/input/input.h"

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

struct DiffRequest {
  /// Each is an image, a capture, a bundle or a folder.
  std::string base_path;
  std::string new_path;
  std::vector<std::filesystem::path> references;
  /// Of bundles, only these are compared.
  std::vector<std::string> members;
  /// The options that follow from the inputs are filled in, and so its offsets may be `natural`.
  ComparisonRequest comparison{.options = {.offsets = OffsetStyle::natural}, .metrics = {Metric::size}};
  /// For the total of the first metric.
  std::optional<Budget> budget;
  TierChoice tier;

  /// The two that are read, since a file stands against its namesake in a folder.
  std::array<std::string, 2> compared_paths() const;
};

struct DiffResult {
  /// As `compared_paths` gives them.
  std::string base_path;
  std::string new_path;
  /// Those that the comparison refers to.
  std::vector<OpenedSource> images;
  std::unique_ptr<const Comparison> comparison;
  /// Empty if a query selects methods.
  OtherFiles other_files;
  std::optional<Budget> budget;

  Metric first_metric() const { return comparison->request().metrics.front(); }
  /// Those that were measured.
  std::vector<Metric> known_metrics() const;
  /// What the budget is for.
  Growth judged_growth() const { return comparison->totals().growth_with_lost(first_metric()); }
  bool is_within_budget() const { return !budget || budget->allows(judged_growth()); }
  /// There is a budget, and growth is over it or an assembly lost its code, which none allows.
  bool fails_gate() const { return budget && (!is_within_budget() || !comparison->lost_assemblies().empty()); }
  /// In code, in its conditions, or in an IL-only assembly. Other files, such as PDBs, hold no methods.
  bool has_differences() const;
  /// For each of the comparison's differences, whether it is one of the `count` that most deserve a listing.
  std::vector<bool> choose_listings(size_t count) const;
};

/// Throws if a side has nothing to compare.
DiffResult diff_builds(const DiffRequest& request, Diagnostics& diagnostics);

/// From the names that `--metric` takes, each once; with no names, the size. Throws for one that is no metric.
std::vector<Metric> parse_metrics(std::span<const std::string> names);

/// As JSON has it: its fate, `unchecked` or `unchanged`.
std::string_view status_name(const FileDifference& file);

} // namespace r2rscope

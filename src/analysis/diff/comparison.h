#pragma once

// What differs between two sets of images.

#include "analysis/diff/image_conditions.h"
#include "analysis/diff/lost_code.h"
#include "analysis/diff/matching.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace r2rscope {

struct ComparisonRequest {
  MethodQuery query;
  CompareOptions options;
  /// A method whose code is the same also counts as changed if one of these is not, other than its size.
  std::vector<Metric> metrics;
  /// Between two profiles, `time` takes the place of `metrics`.
  bool prefers_time = false;
  /// Both sides are profiles.
  bool has_time = false;
  unsigned jobs = 0;
  Progress progress;

  /// Whether what differs depends on the GC or debug info.
  bool compares_tables() const {
    return options.gc || options.debug_info ||
           std::ranges::any_of(metrics, [](Metric each) { return each >= Metric::gc_size && each < Metric::time; });
  }

  bool counts_costs() const {
    return std::ranges::any_of(metrics, [](Metric each) { return each > Metric::time; });
  }

  bool measures(Metric metric) const {
    if (metric >= Metric::time) {
      return metric == Metric::time ? has_time : counts_costs();
    }
    return metric < Metric::gc_size || options.measures_tables;
  }
};

/// Sums over methods.
struct Totals {
  Measures<int64_t> before;
  Measures<int64_t> after;
  /// The part of `before` that is of methods which lost their native code.
  Measures<int64_t> lost;

  void add(const MethodPair& pair);
  Growth growth(Metric metric) const { return {before[metric], after[metric]}; }
  /// Code that is left to the JIT is no saving, so this counts it as still there.
  Growth growth_with_lost(Metric metric) const { return {before[metric], after[metric] + lost[metric]}; }
};

struct FileDifference {
  /// Escaped.
  std::string name;
  /// None if it is on both sides and nothing in it differs.
  std::optional<Fate> fate;
  Totals totals;
  /// Methods that differ, and methods that could not be checked.
  size_t differences = 0;
  size_t unchecked = 0;
};

/// A method that differs, that could not be checked, or whose sides are alike but measure differently.
struct UnequalPair {
  MethodPair pair;
  Likeness likeness = Likeness::different;

  /// Whether it would be among the differences if that metric were asked for too.
  bool differs_with(Metric metric) const { return likeness == Likeness::different || pair.has_moved(metric); }
};

class Comparison {
public:
  /// The base's images come first, and each side has one at least. The images themselves must outlive it.
  Comparison(std::vector<ComparedImage> images, ComparisonRequest request, Diagnostics& diagnostics);
  Comparison(const Comparison&) = delete;
  Comparison(Comparison&&) = delete;
  Comparison& operator=(const Comparison&) = delete;
  Comparison& operator=(Comparison&&) = delete;
  ~Comparison() = default;

  const ComparisonRequest& request() const { return request_; }
  std::span<const ComparedImage> images() const { return images_; }
  const ComparedImage& image_of(const MethodDigest& method) const { return images_[method.image]; }
  /// Otherwise each side is one image.
  bool has_many_files() const { return images_.size() > 2; }

  /// The methods that differ, of those that the query selects.
  std::span<const MethodPair> differences() const { return differences_; }
  /// Those that are alike as far as they can be compared.
  std::span<const MethodPair> unchecked() const { return unchecked_; }
  /// Both of those and more, in one order.
  std::span<const UnequalPair> unequal() const { return unequal_; }
  /// Methods with native code, and those without.
  size_t unchanged() const { return unchanged_; }
  size_t unchanged_il_only() const { return unchanged_il_only_; }
  bool has_no_method() const { return differences_.size() + unchecked_.size() + unchanged_ + unchanged_il_only_ == 0; }
  std::span<const LostAssembly> lost_assemblies() const { return lost_assemblies_; }
  std::span<const ConditionDifference> conditions() const { return conditions_; }
  /// Damage in tables that were only measured, which no result depends on.
  const Diagnostics& measuring_problems() const { return measuring_problems_; }
  /// Of the selected methods, changed or not.
  const Totals& totals() const { return totals_; }
  /// Of those that both sides have native code for.
  const Totals& shared_totals() const { return shared_totals_; }
  /// By name. Empty unless `has_many_files`.
  std::span<const FileDifference> files() const { return files_; }
  size_t file_index(const MethodDigest& method) const { return file_of_image_.at(method.image); }

  /// Equal for two references to a lambda, one from each side, if they lead to the same code or to counterparts.
  uint64_t lambda_identity(const MethodDigest& user, uint64_t lambda) const;

private:
  void choose_scopes();
  void identify_lambdas(std::span<const MethodPair> pairs);
  uint64_t lambda_key(const MethodDigest& user, uint64_t lambda) const;
  Likeness compare(const MethodPair& pair) const;
  void add_up(std::span<const MethodPair> pairs);
  void add_pair(const MethodPair& pair);
  FileDifference& file_of(uint32_t image) {
    return file_of_image_.empty() ? only_file_ : files_[file_of_image_[image]];
  }
  void judge_files();

  std::vector<ComparedImage> images_;
  ComparisonRequest request_;
  std::vector<MethodDigest> digests_;
  std::unordered_map<uint64_t, uint64_t> lambda_identities_;
  std::vector<MethodPair> differences_;
  std::vector<MethodPair> unchecked_;
  std::vector<UnequalPair> unequal_;
  size_t unchanged_ = 0;
  size_t unchanged_il_only_ = 0;
  std::vector<LostAssembly> lost_assemblies_;
  std::vector<ConditionDifference> conditions_;
  Diagnostics measuring_problems_;
  Totals totals_;
  Totals shared_totals_;
  std::vector<FileDifference> files_;
  /// Into `files_`, if there are any.
  std::vector<size_t> file_of_image_;
  FileDifference only_file_;
};

} // namespace r2rscope

#pragma once

// What differs between two sets of images.

#include "diff/matching.h"

#include <cstdint>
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
  unsigned jobs = 0;
  Progress progress;
};

/// Sums over methods.
struct Totals {
  Measures<int64_t> before;
  Measures<int64_t> after;

  void add(const MethodPair& pair);
  Growth growth(Metric metric) const { return {before[metric], after[metric]}; }
};

struct FileDifference {
  /// Escaped.
  std::string name;
  bool is_in_base = false;
  bool is_in_new = false;
  Totals totals;
  /// Methods changed, added or removed.
  size_t differences = 0;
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

  /// Changed, added and removed methods, of those that the query selects.
  std::span<const MethodPair> differences() const { return differences_; }
  size_t unchanged() const { return unchanged_; }
  /// Of the selected methods, changed or not.
  const Totals& totals() const { return totals_; }
  /// Of those that both sides have.
  const Totals& shared_totals() const { return shared_totals_; }
  /// By name. Empty unless `has_many_files`.
  std::span<const FileDifference> files() const { return files_; }

  /// Equal for two references to a lambda, one from each side, if they lead to the same code or to counterparts.
  uint64_t lambda_identity(const MethodDigest& user, uint64_t lambda) const;

private:
  void choose_scopes();
  void identify_lambdas(std::span<const MethodPair> pairs);
  uint64_t lambda_key(const MethodDigest& user, uint64_t lambda) const;
  bool differs(const MethodPair& pair) const;
  void add_up(std::span<const MethodPair> pairs);

  std::vector<ComparedImage> images_;
  ComparisonRequest request_;
  std::vector<MethodDigest> digests_;
  std::unordered_map<uint64_t, uint64_t> lambda_identities_;
  std::vector<MethodPair> differences_;
  size_t unchanged_ = 0;
  Totals totals_;
  Totals shared_totals_;
  std::vector<FileDifference> files_;
};

} // namespace r2rscope

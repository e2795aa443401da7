#pragma once

// Two listings of a method, line against line.

#include "analysis/diff/comparison.h"
#include "analysis/diff/premises.h"

#include <cstdint>
#include <memory>
#include <vector>

namespace r2rscope {

struct ListingDiff {
  /// As a unified diff marks a line.
  enum class Change : char { same = ' ', removed = '-', added = '+' };

  /// Only lines and text, without addresses or padding. A label that both have keeps the base's number in both.
  Listing before;
  Listing after;
  /// `removed` stands for the next line of `before`, `added` for the next of `after`, and `same` for the next of both.
  std::vector<Change> changes;
};

/// Not shared between threads.
class ListingDiffer {
public:
  explicit ListingDiffer(const Comparison& comparison) : comparison_(comparison) {}

  /// Lasts until the next call. Damage in either method was reported by the comparison.
  const ListingDiff& diff(const MethodPair& pair);

private:
  struct Side {
    const CodeSource* image = nullptr;
    std::unique_ptr<ComparableCode> code;
    std::unique_ptr<PremiseReader> premise_reader;
    /// Both are empty for a method that this side lacks.
    Premises premises;
    std::vector<ComparableLine> lines;
  };

  void read(Side& side, const MethodDigest* method);
  void add_premises();

  const Comparison& comparison_;
  Side before_;
  Side after_;
  ListingDiff diff_;
};

} // namespace r2rscope

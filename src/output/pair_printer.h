#pragma once

#include "analysis/diff/comparison.h"
#include "analysis/diff/listing_diff.h"
#include "model/short_name.h"

#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

/// Prints the methods of a comparison. Not shared between threads.
class PairPrinter {
public:
  explicit PairPrinter(const Comparison& comparison) : comparison_(comparison), differ_(comparison) {}

  struct Names {
    std::string name;
    /// Empty for precompiled code.
    std::string tier;
    std::string_view file;
    /// The base's, where they are others.
    std::optional<std::string> base_name;
    std::optional<std::string> base_tier;
    std::optional<std::string_view> base_file;

    /// `[Tier1]` or `[ReadyToRun -> Tier1]`; empty if both sides are precompiled.
    std::string tiers() const;
  };

  Names names(const MethodPair& pair);
  /// Empty if the name is damaged.
  ShortName short_name(const MethodPair& pair);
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
  struct Description {
    std::string name;
    std::string tier;
  };

  MethodReader& reader_of(const MethodDigest& method);
  Description describe(const MethodDigest& method);

  const Comparison& comparison_;
  const CodeSource* image_ = nullptr;
  std::unique_ptr<MethodReader> reader_;
  ListingDiffer differ_;
  Text text_;
  std::vector<Row> rows_;
};

} // namespace r2rscope

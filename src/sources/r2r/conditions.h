#pragma once

// What must hold for the runtime to use precompiled code. It resolves a method's fixups before the first call, and
// compiles the method afresh if a check among them fails. A failed check in an eager section does so for all the image.

#include "base/diagnostics.h"
#include "sources/r2r/image.h"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace r2rscope {

constexpr std::string_view instruction_sets_kind = "instruction-sets";

struct Condition {
  /// Such as `type-layout`.
  std::string_view kind;
  CellIndex cell;
};

/// Not shared between threads.
class Conditions {
public:
  explicit Conditions(const R2rImage& image);

  /// Lasts until the next call.
  std::span<const Condition> of(const Method& method);
  std::vector<Condition> of_image(Diagnostics& diagnostics);

private:
  /// Empty for a cell that is not a check.
  std::string_view kind_of(CellIndex cell);

  const R2rImage& image_;
  /// By section and cell, once known.
  std::vector<std::vector<std::optional<std::string_view>>> kinds_;
  std::vector<CellIndex> cells_;
  std::vector<Condition> conditions_;
};

} // namespace r2rscope

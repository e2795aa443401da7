#pragma once

#include "analysis/diff/digests.h"

#include <array>
#include <span>
#include <string_view>
#include <vector>

namespace r2rscope {

/// What became of a method or a file that differs. `lost` and `gained` are said of its native code.
enum class Fate : uint8_t { changed, added, removed, lost, gained };

constexpr std::string_view fate_name(Fate fate) {
  constexpr auto names = std::to_array<std::string_view>({"changed", "added", "removed", "lost", "gained"});
  return names.at(static_cast<size_t>(fate));
}

/// A method and its counterpart. One is null for a method that was added or removed.
struct MethodPair {
  const MethodDigest* before = nullptr;
  const MethodDigest* after = nullptr;

  const MethodDigest& latest() const { return after != nullptr ? *after : *before; }
  /// The one whose name it goes by. The instances of a method that lost its code have one counterpart.
  const MethodDigest& named() const { return is_lost() ? *before : latest(); }
  bool is_in_both() const { return before != nullptr && after != nullptr; }
  bool is_selected() const { return latest().is_selected || (before != nullptr && before->is_selected); }
  /// It is still there, but has no native code any more.
  bool is_lost() const { return is_in_both() && before->has_code && !after->has_code; }
  bool is_gained() const { return is_in_both() && !before->has_code && after->has_code; }
  /// No side has native code for it.
  bool is_il_only() const { return !latest().has_code && !is_lost(); }
  Fate fate() const {
    if (!is_in_both()) {
      return after != nullptr ? Fate::added : Fate::removed;
    }
    if (before->has_code == after->has_code) {
      return Fate::changed;
    }
    return is_lost() ? Fate::lost : Fate::gained;
  }
  Growth growth(Metric metric) const {
    return {before != nullptr ? before->measures[metric] : 0, after != nullptr ? after->measures[metric] : 0};
  }
  /// Size never counts, since the same code in another size has other padding.
  bool has_moved(Metric metric) const { return metric != Metric::size && growth(metric).delta() != 0; }
};

/// Every method is in one pair: first the new side's, in their order, and then those that were removed.
std::vector<MethodPair> match_methods(std::span<const MethodDigest> before, std::span<const MethodDigest> after);

} // namespace r2rscope

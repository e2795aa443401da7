#pragma once

#include <string>
#include <string_view>

namespace r2rscope {

/// Which of the bodies that the JIT made for a method are meant.
struct TierChoice {
  /// Only those of this tier, as a capture names it. Empty for any.
  std::string name;
  /// Only those of the best tier that the method reached.
  bool is_best = false;

  /// `best`, `all` or a tier, in any letter case and with any punctuation. Throws for anything else.
  static TierChoice parse(std::string_view typed);

  bool is_all() const { return name.empty() && !is_best; }
};

/// Higher for a tier whose code says more about how the method runs in the end. 0 for one that is unknown.
size_t rank_of_tier(std::string_view name);

} // namespace r2rscope

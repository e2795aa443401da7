#include "analysis/diff/alignment.h"

#include <algorithm>
#include <unordered_map>

namespace r2rscope {
namespace {

/// The time and memory of an exact alignment go with the product of the two lengths.
constexpr size_t most_exact_steps = size_t{1} << 20;
/// Items of each side in one piece of a stretch that is too long and has no landmarks.
constexpr size_t piece_length = 256;

/// From `start` up to but not including `end`, on both sides.
struct Stretch {
  AlignedPair start;
  AlignedPair end;

  size_t before_size() const { return end.before - start.before; }
  size_t after_size() const { return end.after - start.after; }
  bool is_small() const { return before_size() * after_size() <= most_exact_steps; }
};

class Aligner {
public:
  Aligner(std::span<const uint64_t> before, std::span<const uint64_t> after) : before_(before), after_(after) {}

  void add(Stretch stretch, bool may_use_landmarks) {
    const AlignedPair end = stretch.end;
    const auto has_both = [&] { return stretch.before_size() > 0 && stretch.after_size() > 0; };
    while (has_both() && before_[stretch.start.before] == after_[stretch.start.after]) {
      pairs.push_back({stretch.start.before++, stretch.start.after++});
    }
    while (has_both() && before_[stretch.end.before - 1] == after_[stretch.end.after - 1]) {
      stretch.end = {stretch.end.before - 1, stretch.end.after - 1};
    }
    if (stretch.is_small()) {
      add_exactly(stretch);
    } else {
      may_use_landmarks ? add_between_landmarks(stretch) : add_in_pieces(stretch);
    }
    while (stretch.end.before < end.before) {
      pairs.push_back({stretch.end.before++, stretch.end.after++});
    }
  }

  std::vector<AlignedPair> pairs;

private:
  void add_exactly(Stretch stretch) {
    if (stretch.before_size() == 0 || stretch.after_size() == 0) {
      return;
    }
    const std::span<const uint64_t> olds = before_.subspan(stretch.start.before, stretch.before_size());
    const std::span<const uint64_t> news = after_.subspan(stretch.start.after, stretch.after_size());
    // The length of the longest common subsequence of each pair of tails.
    std::vector<uint16_t> lengths((olds.size() + 1) * (news.size() + 1));
    const auto common = [&](size_t before, size_t after) -> uint16_t& {
      return lengths[(before * (news.size() + 1)) + after];
    };
    for (size_t before = olds.size(); before-- > 0;) {
      for (size_t after = news.size(); after-- > 0;) {
        common(before, after) = olds[before] == news[after]
                                    ? static_cast<uint16_t>(common(before + 1, after + 1) + 1)
                                    : std::max(common(before + 1, after), common(before, after + 1));
      }
    }
    for (AlignedPair at; common(at.before, at.after) > 0;) {
      if (olds[at.before] == news[at.after]) {
        pairs.push_back({stretch.start.before + at.before++, stretch.start.after + at.after++});
      } else {
        ++(common(at.before + 1, at.after) >= common(at.before, at.after + 1) ? at.before : at.after);
      }
    }
  }

  void add_in_pieces(Stretch stretch) {
    const size_t pieces = (std::max(stretch.before_size(), stretch.after_size()) / piece_length) + 1;
    const auto edge = [&](size_t piece) {
      return AlignedPair{stretch.start.before + static_cast<uint32_t>(stretch.before_size() * piece / pieces),
                         stretch.start.after + static_cast<uint32_t>(stretch.after_size() * piece / pieces)};
    };
    for (size_t piece = 0; piece < pieces; ++piece) {
      add_exactly({edge(piece), edge(piece + 1)});
    }
  }

  void add_between_landmarks(Stretch stretch) {
    for (const AlignedPair landmark : longest_ordered_run(unique_pairs(stretch))) {
      add({stretch.start, landmark}, false);
      pairs.push_back(landmark);
      stretch.start = {landmark.before + 1, landmark.after + 1};
    }
    add(stretch, false);
  }

  /// The items that each side has exactly once, in the base's order.
  std::vector<AlignedPair> unique_pairs(Stretch stretch) const {
    struct Seen {
      AlignedPair times;
      uint32_t after = 0;
    };
    std::unordered_map<uint64_t, Seen> seen;
    for (uint32_t index = stretch.start.after; index < stretch.end.after; ++index) {
      Seen& each = seen[after_[index]];
      ++each.times.after;
      each.after = index;
    }
    for (uint32_t index = stretch.start.before; index < stretch.end.before; ++index) {
      ++seen[before_[index]].times.before;
    }
    std::vector<AlignedPair> unique;
    for (uint32_t index = stretch.start.before; index < stretch.end.before; ++index) {
      if (const Seen& each = seen[before_[index]]; each.times.before == 1 && each.times.after == 1) {
        unique.push_back({index, each.after});
      }
    }
    return unique;
  }

  /// By patience sorting.
  static std::vector<AlignedPair> longest_ordered_run(const std::vector<AlignedPair>& unique) {
    std::vector<size_t> pile_tops;
    std::vector<size_t> previous(unique.size());
    for (size_t index = 0; index < unique.size(); ++index) {
      const auto pile =
          std::ranges::lower_bound(pile_tops, unique[index].after, {}, [&](size_t top) { return unique[top].after; });
      previous[index] = pile == pile_tops.begin() ? 0 : *(pile - 1);
      (pile == pile_tops.end() ? pile_tops.emplace_back() : *pile) = index;
    }
    std::vector<AlignedPair> run(pile_tops.size());
    for (size_t left = run.size(), index = run.empty() ? 0 : pile_tops.back(); left > 0; index = previous[index]) {
      run[--left] = unique[index];
    }
    return run;
  }

  std::span<const uint64_t> before_;
  std::span<const uint64_t> after_;
};

} // namespace

std::vector<AlignedPair> align(std::span<const uint64_t> before, std::span<const uint64_t> after) {
  Aligner aligner(before, after);
  aligner.add({{}, {static_cast<uint32_t>(before.size()), static_cast<uint32_t>(after.size())}}, true);
  return std::move(aligner.pairs);
}

} // namespace r2rscope

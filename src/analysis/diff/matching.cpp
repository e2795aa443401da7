#include "analysis/diff/matching.h"

#include "analysis/diff/hash.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace r2rscope {
namespace {

/// What methods must share to be paired in one round. Those that do are paired in their `order`.
struct Round {
  bool assembly = false;
  bool tier = false;
  bool code = false;
  bool name = false;
  bool neighbour = false;
  /// Only if none would be left over: then nothing was inserted, whatever the generated names say.
  bool evenly = false;

  uint64_t class_of(const MethodDigest& method) const {
    uint64_t hash = hash_next(method.key, assembly ? method.assembly : 0);
    hash = hash_next(hash, tier ? method.tier : 0);
    hash = hash_next(hash, code ? method.code : 0);
    hash = hash_next(hash, neighbour ? method.next_key : 0);
    return hash_next(hash, name ? method.name : 0);
  }
};

/// For methods that share a key: lambdas, the tiers of a capture, and the same type in several assemblies.
constexpr auto matching_rounds = std::to_array<Round>({
    {.assembly = true, .tier = true, .code = true, .neighbour = true},
    {.assembly = true, .tier = true, .code = true},
    {.assembly = true, .tier = true, .evenly = true},
    {.assembly = true, .tier = true, .name = true},
    {.assembly = true, .tier = true},
    {.assembly = true, .name = true},
    {.code = true},
    {},
});

struct Candidate {
  uint64_t kind = 0;
  const MethodDigest* method = nullptr;
};

class Matcher {
public:
  Matcher(std::span<const MethodDigest> before, std::span<const MethodDigest> after)
      : before_(before), after_(after), is_matched_(before.size()) {
    pairs_.reserve(after.size());
    for (const MethodDigest& method : after) {
      pairs_.push_back({nullptr, &method});
    }
  }

  std::vector<MethodPair> match() && {
    std::vector<Candidate> olds = by_key(before_);
    std::vector<Candidate> news = by_key(after_);
    for_each_kind(olds, news, [&](std::span<Candidate> same_olds, std::span<Candidate> same_news) {
      if (same_olds.size() == 1 && same_news.size() == 1) {
        pair(same_olds.front(), same_news.front());
      } else {
        match_duplicates(same_olds, same_news);
      }
    });
    for (size_t index = 0; index < before_.size(); ++index) {
      if (!is_matched_[index]) {
        pairs_.push_back({&before_[index], nullptr});
      }
    }
    return std::move(pairs_);
  }

private:
  static std::vector<Candidate> by_key(std::span<const MethodDigest> methods) {
    std::vector<Candidate> candidates;
    candidates.reserve(methods.size());
    for (const MethodDigest& method : methods) {
      candidates.push_back({method.key, &method});
    }
    std::ranges::sort(candidates, {}, &Candidate::kind);
    return candidates;
  }

  /// Calls `visit` with the candidates of each kind that both sides have. Both are sorted by kind.
  template <class Visit>
  static void for_each_kind(std::span<Candidate> olds, std::span<Candidate> news, const Visit& visit) {
    while (!olds.empty() && !news.empty()) {
      const uint64_t kind = std::min(olds.front().kind, news.front().kind);
      const auto take = [kind](std::span<Candidate>& rest) {
        const std::span<Candidate> taken(
            rest.begin(), std::ranges::find_if(rest, [kind](const Candidate& each) { return each.kind != kind; }));
        rest = rest.subspan(taken.size());
        return taken;
      };
      const std::span<Candidate> same_olds = take(olds);
      const std::span<Candidate> same_news = take(news);
      if (!same_olds.empty() && !same_news.empty()) {
        visit(same_olds, same_news);
      }
    }
  }

  /// The candidates that are still unpaired, sorted for a round.
  static std::span<Candidate> classify(std::span<Candidate> candidates, const Round& round) {
    candidates = {candidates.begin(), std::ranges::remove(candidates, nullptr, &Candidate::method).begin()};
    for (Candidate& each : candidates) {
      each.kind = round.class_of(*each.method);
    }
    std::ranges::sort(candidates, {},
                      [](const Candidate& each) { return std::tuple(each.kind, each.method->order, each.method); });
    return candidates;
  }

  void match_duplicates(std::span<Candidate> olds, std::span<Candidate> news) {
    for (const Round& round : matching_rounds) {
      olds = classify(olds, round);
      news = classify(news, round);
      for_each_kind(olds, news, [&](std::span<Candidate> same_olds, std::span<Candidate> same_news) {
        const bool may_pair = !round.evenly || same_olds.size() == same_news.size();
        for (size_t index = 0; may_pair && index < std::min(same_olds.size(), same_news.size()); ++index) {
          pair(same_olds[index], same_news[index]);
        }
      });
    }
  }

  void pair(Candidate& old_one, Candidate& new_one) {
    is_matched_[static_cast<size_t>(old_one.method - before_.data())] = true;
    pairs_[static_cast<size_t>(new_one.method - after_.data())].before = old_one.method;
    old_one.method = new_one.method = nullptr;
  }

  std::span<const MethodDigest> before_;
  std::span<const MethodDigest> after_;
  std::vector<bool> is_matched_;
  std::vector<MethodPair> pairs_;
};

} // namespace

std::vector<MethodPair> match_methods(std::span<const MethodDigest> before, std::span<const MethodDigest> after) {
  return Matcher(before, after).match();
}

} // namespace r2rscope

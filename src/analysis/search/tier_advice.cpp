#include "analysis/search/tier_advice.h"

#include "model/method_reader.h"

#include <array>
#include <map>

namespace r2rscope {

namespace {

struct TierAdvice {
  std::string_view tier;
  std::string_view fault;
  std::string_view remedy;
};

constexpr std::string_view keep_calling =
    "Tier1 comes after some 60 calls and a few pauses of 0.1 s, so keep calling it for a second; or use --full-opts, "
    "whose code has no profile data behind it";

constexpr auto tier_advice = std::to_array<TierAdvice>({
    {"Tier0", "never left Tier0", keep_calling},
    {"Instrumented Tier0", "never left Tier0", keep_calling},
    {"Instrumented Tier1", "got no further than collecting profile data", keep_calling},
    {"Tier1-OSR", "had only a running loop optimised", keep_calling},
    {"MinOpts", "had no optimisation",
     "build with -c Release, as in `dotnet run -c Release`, unless NoOptimization or sheer size is the cause"},
});

} // namespace

std::vector<std::string> advise_on_tiers(const CodeSource& capture) {
  std::map<uint32_t, std::pair<std::string_view, const Method*>> best;
  for (const Method& method : capture.methods().all()) {
    const Compilation body = capture.compilation_of(method).value_or(Compilation());
    if (auto& known = best[body.method]; rank_of_tier(body.tier) >= rank_of_tier(known.first)) {
      known = {body.tier, &method};
    }
  }
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Method*>> groups;
  for (const auto& [id, body] : best) {
    if (const auto* advice = std::ranges::find(tier_advice, body.first, &TierAdvice::tier);
        advice != tier_advice.end()) {
      groups[{advice->fault, advice->remedy}].push_back(body.second);
    }
  }
  MethodReader reader(capture);
  std::vector<std::string> sentences;
  for (const auto& [advice, methods] : groups) {
    const std::string others = methods.size() > 1 ? concat(" and ", methods.size() - 1, " more") : "";
    sentences.push_back(concat(reader.name(*methods.front(), MethodStyle::reference).view(), others, ' ', advice.first,
                               ": ", advice.second));
  }
  return sentences;
}

} // namespace r2rscope

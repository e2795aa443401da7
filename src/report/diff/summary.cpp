#include "report/diff/summary.h"

#include "analysis/diff/ranking.h"
#include "base/ascii.h"

#include <algorithm>
#include <cstdlib>
#include <functional>

namespace r2rscope {
namespace {

/// The contenders of each ranking of one metric.
struct Classes {
  std::vector<Contender> grown;
  std::vector<Contender> shrunk;
  std::vector<Contender> level;
  std::vector<Contender> added;
  std::vector<Contender> removed;
  std::vector<Contender> lost;
  std::vector<Contender> gained;
  size_t unchanged = 0;
  size_t unchecked = 0;
  /// Whether those that changed are told apart by their growth.
  bool has_trends = true;

  void add(Contender each, Fate fate) {
    switch (fate) {
    case Fate::added: added.push_back(each); break;
    case Fate::removed: removed.push_back(each); break;
    case Fate::lost: lost.push_back(each); break;
    case Fate::gained: gained.push_back(each); break;
    case Fate::changed:
      if (each.growth.delta() == 0 || !has_trends) {
        level.push_back(each);
      } else {
        (each.growth.delta() > 0 ? grown : shrunk).push_back(each);
      }
    }
  }

  std::string sentence(std::string_view subject) const {
    const size_t changed = grown.size() + shrunk.size() + level.size();
    Text text;
    text << subject << ": " << changed << " changed";
    if (changed > 0 && has_trends) {
      text << " (" << grown.size() << " up, " << shrunk.size() << " down, " << level.size() << " level)";
    }
    text << ", " << added.size() << " added, " << removed.size() << " removed, ";
    for (const auto& [count, words] :
         {std::pair(lost.size(), " no longer precompiled, "), std::pair(gained.size(), " newly precompiled, "),
          std::pair(unchecked, " not fully checked, ")}) {
      text << (count > 0 ? concat(count, words) : "");
    }
    return (text << unchanged << " unchanged.").str();
  }
};

std::string budget_sentence(const DiffResult& result, const Budget& budget) {
  const MetricNames& names = names_of(result.first_metric());
  const Growth growth = result.judged_growth();
  const std::string percent = percent_text(growth);
  const bool has_lost_code = result.comparison->totals().lost[result.first_metric()] != 0;
  return concat(names.label, has_lost_code ? ", counting the lost code," : "", " changed by ", delta_text(growth), ' ',
                names.unit, percent.empty() ? "" : concat(" (", percent, ')'), ", which is ",
                result.is_within_budget() ? "within" : "over", " the budget of ", budget.allowance(growth.before), ' ',
                names.unit, '.');
}

class Summarizer {
public:
  Summarizer(const DiffResult& result, std::vector<Metric> metrics, size_t top, bool names_methods)
      : result_(result), metrics_(std::move(metrics)), top_(top), names_methods_(names_methods),
        comparison_(*result.comparison), printer_(comparison_) {}

  DiffSummary summarize() && {
    add_totals();
    list_lost_assemblies();
    list_conditions();
    for (const Metric metric : metrics_) {
      rank_files(metric);
      rank_methods(metric);
    }
    list_il_only_methods();
    list_other_files("IL-only assemblies", true, result_.other_files.unchanged_il_only);
    list_other_files("Other files", false, result_.other_files.unchanged);
    list_unchecked();
    if (result_.budget && result_.is_within_budget()) {
      summary_.sentences.push_back(budget_sentence(result_, *result_.budget));
    }
    summary_.failures = gate_failures(result_);
    return std::move(summary_);
  }

private:
  struct Namer {
    Ranking::Subject subject = Ranking::Subject::other;
    std::function<std::string(size_t)> name;
  };

  void add_totals() {
    const Totals& totals = comparison_.totals();
    for (const Metric metric : result_.known_metrics()) {
      summary_.totals.push_back({std::string(names_of(metric).label), totals.growth(metric)});
    }
    const std::string_view label = names_of(metrics_.front()).label;
    if (totals.lost[Metric::size] != 0) {
      summary_.totals.push_back({concat(label, ", counting the lost code"), totals.growth_with_lost(metrics_.front())});
    }
    if (totals.before.values != comparison_.shared_totals().before.values ||
        totals.after.values != comparison_.shared_totals().after.values) {
      summary_.totals.push_back(
          {concat(label, " of the methods in both"), comparison_.shared_totals().growth(metrics_.front())});
    }
  }

  std::string in_file(uint32_t image) const {
    return comparison_.has_many_files() ? concat(comparison_.images()[image].file, ": ") : "";
  }

  Namer method_namer() {
    return {Ranking::Subject::methods,
            [this](size_t index) { return names_methods_ ? printer_.title(comparison_.unequal()[index].pair) : ""; }};
  }

  void list_lost_assemblies() {
    const std::span<const LostAssembly> lost = comparison_.lost_assemblies();
    std::vector<Contender> contenders;
    contenders.reserve(lost.size());
    for (const LostAssembly& each : lost) {
      contenders.push_back({contenders.size(), {each.measures[metrics_.front()], 0}});
    }
    add_ranking("Assemblies no longer precompiled", contenders, RankBy::change,
                {.name = [&](size_t index) { return in_file(lost[index].image) + lost[index].name; }});
  }

  void list_conditions() {
    std::vector<std::string> lines;
    std::vector<Contender> all;
    for (const ConditionDifference& each : comparison_.conditions()) {
      for (const auto& [mark, conditions] : {std::pair("was: ", &each.removed), std::pair("now: ", &each.added)}) {
        for (const std::string& condition : *conditions) {
          all.push_back({lines.size()});
          lines.push_back(concat(in_file(each.image), mark, condition));
        }
      }
    }
    if (!lines.empty()) {
      summary_.sentences.push_back(concat("Images whose conditions changed: ", comparison_.conditions().size(), '.'));
    }
    add_list("Conditions for all the code of an image", all, {.name = [&](size_t index) { return lines[index]; }});
  }

  /// Also of those in which only the metric differs.
  std::vector<std::optional<Fate>> file_fates(Metric metric) const {
    std::vector<std::optional<Fate>> fates;
    std::ranges::transform(comparison_.files(), std::back_inserter(fates), &FileDifference::fate);
    for (const auto& [pair, likeness] : comparison_.unequal()) {
      if (likeness != Likeness::different && pair.has_moved(metric)) {
        for (const MethodDigest* side : {pair.before, pair.after}) {
          std::optional<Fate>& fate = fates[comparison_.file_index(*side)];
          fate = fate.value_or(Fate::changed);
        }
      }
    }
    return fates;
  }

  void rank_files(Metric metric) {
    const std::span<const FileDifference> files = comparison_.files();
    if (files.empty()) {
      return;
    }
    Classes classes;
    for (size_t index = 0; const std::optional<Fate>& fate : file_fates(metric)) {
      if (fate) {
        classes.add({index, files[index].totals.growth_with_lost(metric)}, *fate);
      } else {
        ++(files[index].unchecked > 0 ? classes.unchecked : classes.unchanged);
      }
      ++index;
    }
    add_rankings("File", metric, classes, {Ranking::Subject::files, [&](size_t index) { return files[index].name; }});
  }

  Classes classify_methods(Metric metric, bool is_il_only) const {
    const std::span<const UnequalPair> methods = comparison_.unequal();
    Classes classes{.unchanged = is_il_only ? comparison_.unchanged_il_only() : comparison_.unchanged(),
                    .has_trends = !is_il_only};
    for (size_t index = 0; index < methods.size(); ++index) {
      const auto& [pair, likeness] = methods[index];
      if (pair.is_il_only() != is_il_only) {
        continue;
      }
      if (methods[index].differs_with(metric)) {
        classes.add({index, pair.growth(metric)}, pair.fate());
        classes.unchanged -= likeness == Likeness::same ? 1 : 0;
      } else {
        classes.unchecked += likeness == Likeness::unchecked ? 1 : 0;
      }
    }
    return classes;
  }

  void rank_methods(Metric metric) {
    Classes classes = classify_methods(metric, false);
    const Namer name = method_namer();
    if (metric == metrics_.front()) {
      add_ranking("Methods no longer precompiled", classes.lost, RankBy::change, name);
    }
    add_rankings("Method", metric, classes, name);
  }

  void list_il_only_methods() {
    const Classes classes = classify_methods(Metric::size, true);
    const std::string_view subject = "Methods without native code";
    size_t count = classes.unchanged + classes.unchecked;
    for (const auto& [fate, contenders] :
         {std::pair(Fate::changed, &classes.level), std::pair(Fate::added, &classes.added),
          std::pair(Fate::removed, &classes.removed)}) {
      add_list(concat(subject, ", ", fate_name(fate)), *contenders, method_namer());
      count += contenders->size();
    }
    if (count > 0) {
      summary_.sentences.push_back(classes.sentence(subject));
    }
  }

  void list_other_files(std::string_view subject, bool is_il_only, size_t unchanged) {
    const std::span<const OtherFileDifference> files = result_.other_files.differences;
    Classes classes{.unchanged = unchanged, .has_trends = false};
    std::vector<Contender> all;
    for (size_t index = 0; index < files.size(); ++index) {
      if (files[index].is_il_only == is_il_only) {
        classes.add(all.emplace_back(Contender{index, files[index].size}), files[index].fate);
      }
    }
    if (!all.empty() || unchanged > 0) {
      summary_.sentences.push_back(classes.sentence(subject));
    }
    add_ranking(concat(subject, " that differ, in bytes"), all, RankBy::change, {.name = [&](size_t index) {
                  return concat(files[index].name, " (", fate_name(files[index].fate), ')');
                }});
  }

  void list_unchecked() {
    const std::span<const UnequalPair> methods = comparison_.unequal();
    std::vector<Contender> unchecked;
    for (size_t index = 0; index < methods.size(); ++index) {
      if (methods[index].likeness == Likeness::unchecked && !methods[index].differs_with(metrics_.front())) {
        unchecked.push_back({index});
      }
    }
    add_list("Methods not fully checked, since what they refer to is not at hand", unchecked, method_namer());
  }

  void add_rankings(std::string_view subject, Metric metric, Classes& classes, const Namer& name) {
    const std::string_view label = names_of(metric).label;
    const std::string measure = label.starts_with("GC") ? std::string(label) : lower_case(label);
    for (const auto& [kind, contenders] :
         {std::pair(" regressions in ", &classes.grown), std::pair(" improvements in ", &classes.shrunk)}) {
      add_ranking(concat(subject, kind, measure), *contenders, RankBy::change, name);
      add_ranking(concat(subject, kind, measure, ", by percentage"), *contenders, RankBy::percent, name);
    }
    if (metric == metrics_.front()) {
      summary_.sentences.push_back(classes.sentence(concat(subject, 's')));
      add_ranking(concat(subject, "s changed, but level in ", measure), classes.level, RankBy::change, name);
      add_ranking(concat(subject, "s newly precompiled"), classes.gained, RankBy::change, name);
      add_ranking(concat(subject, "s added"), classes.added, RankBy::change, name);
      add_ranking(concat(subject, "s removed"), classes.removed, RankBy::change, name);
    }
  }

  void add_ranking(std::string title, std::span<Contender> contenders, RankBy by, const Namer& namer) {
    add_rows({.title = std::move(title), .count = contenders.size(), .is_reordering = by == RankBy::percent},
             rank_first(contenders, by, top_), namer);
  }

  void add_list(std::string title, std::span<const Contender> members, const Namer& namer) {
    add_rows({.title = std::move(title), .count = members.size(), .has_numbers = false},
             members.first(std::min(members.size(), top_)), namer);
  }

  void add_rows(Ranking ranking, std::span<const Contender> rows, const Namer& namer) {
    ranking.subject = namer.subject;
    for (const Contender& each : rows) {
      ranking.rows.push_back({namer.name(each.index), each.growth, each.index});
    }
    summary_.rankings.push_back(std::move(ranking));
  }

  const DiffResult& result_;
  std::vector<Metric> metrics_;
  size_t top_;
  bool names_methods_;
  const Comparison& comparison_;
  PairPrinter printer_;
  DiffSummary summary_;
};

} // namespace

DiffSummary summarize(const DiffView& view) {
  return Summarizer(view.result, view.comparison().request().metrics, view.top, true).summarize();
}

DiffSummary summarize_whole(const DiffResult& result, Metric metric) {
  return Summarizer(result, {metric}, SIZE_MAX, false).summarize();
}

std::vector<Ranking> DiffSummary::rankings_of_top(size_t top) const {
  std::vector<Ranking> shown;
  for (const Ranking& ranking : rankings) {
    const bool repeats_rows = ranking.is_reordering && ranking.count <= top;
    if (top > 0 && !ranking.rows.empty() && !repeats_rows) {
      shown.push_back(ranking);
      shown.back().rows.resize(std::min(ranking.rows.size(), top));
    }
  }
  return shown;
}

std::string delta_text(Growth growth) { return concat(growth.delta() > 0 ? "+" : "", growth.delta()); }

std::string percent_text(Growth growth) {
  if (growth.delta() == 0 || growth.before == 0) {
    return "";
  }
  const int64_t hundredths = ((std::abs(growth.delta()) * 10'000) + (growth.before / 2)) / growth.before;
  return concat(growth.delta() > 0 ? '+' : '-', hundredths / 100, '.', hundredths / 10 % 10, hundredths % 10, '%');
}

std::vector<std::string> gate_failures(const DiffResult& result) {
  std::vector<std::string> failures;
  if (result.budget && !result.is_within_budget()) {
    failures.push_back(budget_sentence(result, *result.budget));
  }
  if (const size_t lost = result.comparison->lost_assemblies().size(); result.budget && lost > 0) {
    failures.push_back(concat(lost, lost == 1 ? " assembly is" : " assemblies are",
                              " no longer precompiled, which no budget allows."));
  }
  return failures;
}

} // namespace r2rscope

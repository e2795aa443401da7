#include "report/diff/summary.h"

#include "base/ascii.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>

namespace r2rscope {
namespace {

/// A file or a method, by its index.
struct Contender {
  size_t index = 0;
  Growth growth;
};

double size_of_change(const Contender& each) { return static_cast<double>(std::abs(each.growth.delta())); }

double share_of_change(const Contender& each) {
  return size_of_change(each) / static_cast<double>(std::max<int64_t>(each.growth.before, 1));
}

/// The contenders of each ranking of one metric.
struct Classes {
  std::vector<Contender> grown;
  std::vector<Contender> shrunk;
  std::vector<Contender> level;
  std::vector<Contender> added;
  std::vector<Contender> removed;

  void add(Contender each, bool is_in_base, bool is_in_new) {
    if (!is_in_base || !is_in_new) {
      (is_in_new ? added : removed).push_back(each);
    } else if (each.growth.delta() == 0) {
      level.push_back(each);
    } else {
      (each.growth.delta() > 0 ? grown : shrunk).push_back(each);
    }
  }

  std::string sentence(std::string_view subject, size_t unchanged) const {
    const size_t changed = grown.size() + shrunk.size() + level.size();
    Text text;
    text << subject << ": " << changed << " changed";
    if (changed > 0) {
      text << " (" << grown.size() << " up, " << shrunk.size() << " down, " << level.size() << " level)";
    }
    return (text << ", " << added.size() << " added, " << removed.size() << " removed, " << unchanged << " unchanged.")
        .str();
  }
};

class Summarizer {
public:
  explicit Summarizer(const DiffView& view) : view_(view), comparison_(view.comparison), printer_(view.comparison) {}

  DiffSummary summarize() && {
    for (const Metric metric : view_.known_metrics()) {
      summary_.totals.push_back({std::string(names_of(metric).label), comparison_.totals().growth(metric)});
    }
    if (comparison_.totals().before.values != comparison_.shared_totals().before.values ||
        comparison_.totals().after.values != comparison_.shared_totals().after.values) {
      summary_.totals.push_back({concat(names_of(view_.first_metric()).label, " of the methods in both"),
                                 comparison_.shared_totals().growth(view_.first_metric())});
    }
    for (const Metric metric : comparison_.request().metrics) {
      rank_files(metric);
      rank_methods(metric);
    }
    if (view_.budget) {
      summary_.sentences.push_back(budget_sentence(view_));
    }
    return std::move(summary_);
  }

private:
  using Namer = std::function<std::string(size_t)>;

  void rank_files(Metric metric) {
    const std::span<const FileDifference> files = comparison_.files();
    Classes classes;
    size_t unchanged = 0;
    for (size_t index = 0; index < files.size(); ++index) {
      const FileDifference& file = files[index];
      const bool is_same = file.is_in_base && file.is_in_new && file.differences == 0;
      if (is_same || (file.totals.before[Metric::size] == 0 && file.totals.after[Metric::size] == 0)) {
        unchanged += is_same ? 1 : 0;
      } else {
        classes.add({index, file.totals.growth(metric)}, file.is_in_base, file.is_in_new);
      }
    }
    if (!files.empty()) {
      add_rankings("File", metric, classes, unchanged, [&](size_t index) { return files[index].name; });
    }
  }

  void rank_methods(Metric metric) {
    const std::span<const MethodPair> pairs = comparison_.differences();
    Classes classes;
    for (size_t index = 0; index < pairs.size(); ++index) {
      classes.add({index, pairs[index].growth(metric)}, pairs[index].before != nullptr, pairs[index].after != nullptr);
    }
    add_rankings("Method", metric, classes, comparison_.unchanged(),
                 [&](size_t index) { return printer_.title(pairs[index]); });
  }

  void add_rankings(std::string_view subject, Metric metric, Classes& classes, size_t unchanged, const Namer& name) {
    const std::string_view label = names_of(metric).label;
    const std::string measure = label.starts_with("GC") ? std::string(label) : lower_case(label);
    for (const auto& [kind, contenders] :
         {std::pair(" regressions in ", &classes.grown), std::pair(" improvements in ", &classes.shrunk)}) {
      add_ranking(concat(subject, kind, measure), *contenders, size_of_change, name);
      // Otherwise it would have the same rows.
      if (contenders->size() > view_.top) {
        add_ranking(concat(subject, kind, measure, ", by percentage"), *contenders, share_of_change, name);
      }
    }
    if (metric == view_.first_metric()) {
      summary_.sentences.push_back(classes.sentence(concat(subject, 's'), unchanged));
      add_ranking(concat(subject, "s changed, but level in ", measure), classes.level, size_of_change, name);
      add_ranking(concat(subject, "s added"), classes.added, size_of_change, name);
      add_ranking(concat(subject, "s removed"), classes.removed, size_of_change, name);
    }
  }

  void add_ranking(std::string title, std::span<Contender> contenders, double (*score)(const Contender&),
                   const Namer& name) {
    const std::span<Contender> shown = contenders.first(std::min(contenders.size(), view_.top));
    if (shown.empty()) {
      return;
    }
    std::ranges::partial_sort(contenders, shown.end(), {},
                              [&](const Contender& each) { return std::pair(-score(each), each.index); });
    Ranking& ranking = summary_.rankings.emplace_back(Ranking{std::move(title), {}, contenders.size()});
    for (const Contender& each : shown) {
      ranking.rows.push_back({name(each.index), each.growth});
    }
  }

  const DiffView& view_;
  const Comparison& comparison_;
  PairPrinter printer_;
  DiffSummary summary_;
};

} // namespace

DiffSummary summarize(const DiffView& view) { return Summarizer(view).summarize(); }

std::string delta_text(Growth growth) { return concat(growth.delta() > 0 ? "+" : "", growth.delta()); }

std::string percent_text(Growth growth) {
  if (growth.delta() == 0 || growth.before == 0) {
    return "";
  }
  const int64_t hundredths = ((std::abs(growth.delta()) * 10'000) + (growth.before / 2)) / growth.before;
  return concat(growth.delta() > 0 ? '+' : '-', hundredths / 100, '.', hundredths / 10 % 10, hundredths % 10, '%');
}

std::string budget_sentence(const DiffView& view) {
  const MetricNames& names = names_of(view.first_metric());
  const Growth growth = view.comparison.totals().growth(view.first_metric());
  const std::string percent = percent_text(growth);
  return concat(names.label, " changed by ", delta_text(growth), ' ', names.unit, percent.empty() ? "" : " (", percent,
                percent.empty() ? "" : ")", ", which is ", view.is_within_budget() ? "within" : "over",
                " the budget of ", view.budget ? view.budget->allowance(growth.before) : 0, ' ', names.unit, '.');
}

} // namespace r2rscope

#include "analysis/diff/ranking.h"
#include "report/diff/diff_report.h"

#include <embedded/diff_css.h>
#include <embedded/diff_js.h>

namespace r2rscope {
namespace {

/// In the order that `describe_diff` lists them.
std::vector<Contender> method_contenders(const Comparison& comparison, Metric metric) {
  std::vector<Contender> contenders;
  for (const Fate fate : listed_fates) {
    for (const MethodPair& pair : comparison.differences()) {
      if (pair.fate() == fate) {
        contenders.push_back({contenders.size(), pair.growth(metric), fate});
      }
    }
  }
  for (const MethodPair& pair : comparison.unchecked()) {
    contenders.push_back({contenders.size(), pair.growth(metric)});
  }
  return contenders;
}

/// Only those that differ or may, by their indices among all.
std::vector<Contender> file_contenders(const Comparison& comparison, Metric metric) {
  std::vector<Contender> contenders;
  for (size_t index = 0; index < comparison.files().size(); ++index) {
    const FileDifference& file = comparison.files()[index];
    if (file.fate == Fate::lost) {
      contenders.push_back({index, file.totals.growth(metric), Fate::lost});
    } else if (file.fate || file.unchecked > 0) {
      contenders.push_back({index, file.totals.growth_with_lost(metric), file.fate.value_or(Fate::changed)});
    }
  }
  return contenders;
}

/// For each metric and each way to rank, a list of indices.
void describe_orders(Sink& sink, const Key& key, const Comparison& comparison,
                     std::vector<Contender> (*contenders_in)(const Comparison&, Metric)) {
  const Sink::Scope orders = sink.record(key);
  for (size_t metric = 0; metric < comparison.request().metric_count(); ++metric) {
    const Key metric_key{metric_names.at(metric).key};
    const Sink::Scope of_metric = sink.record(metric_key);
    std::vector<Contender> contenders = contenders_in(comparison, static_cast<Metric>(metric));
    for (const RankBy by : all_rankings) {
      const Key order_key{ranking_name(by)};
      const Sink::Scope order = sink.list(order_key);
      for (const Contender& each : rank_first(contenders, by, contenders.size())) {
        sink.number(Sink::no_key, static_cast<int64_t>(each.index));
      }
      sink.flush_if_large();
    }
  }
}

} // namespace

HtmlPage diff_page(std::string title) { return {std::move(title), {embedded::diff_css}, {embedded::diff_js}}; }

void describe_diff_page(Sink& sink, const DiffView& view) {
  static constexpr Key files_key{"file_orders", ""};
  static constexpr Key methods_key{"method_orders", ""};
  DiffView in_page = view;
  in_page.has_short_names = true;
  describe_diff(sink, in_page);
  describe_orders(sink, files_key, view.comparison(), file_contenders);
  describe_orders(sink, methods_key, view.comparison(), method_contenders);
}

} // namespace r2rscope

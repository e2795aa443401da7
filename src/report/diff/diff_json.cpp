#include "report/diff/diff_report.h"
#include "report/keys.h"
#include "report/method_loop.h"

#include <memory>

namespace r2rscope {
namespace {

void describe_growth(Sink& sink, const auto& measured) {
  // Made once, since there is a record for each method.
  static const auto ids = [] {
    std::array<std::array<std::string, 2>, metric_names.size()> made;
    for (size_t index = 0; index < made.size(); ++index) {
      made[index] = {concat("base_", metric_names[index].key), concat("new_", metric_names[index].key)};
    }
    return made;
  }();
  for (size_t index = 0; index < ids.size(); ++index) {
    const Growth growth = measured.growth(static_cast<Metric>(index));
    sink.number({ids[index][0]}, growth.before);
    sink.number({ids[index][1]}, growth.after);
  }
}

void describe_pair(Sink& sink, const Comparison& comparison, const MethodPair& pair, PairPrinter& printer) {
  const PairPrinter::Description latest = printer.describe(pair.latest());
  sink.string(key::name, latest.name);
  describe_growth(sink, pair);
  const std::string& file = comparison.image_of(pair.latest()).file;
  if (comparison.has_many_files()) {
    sink.string({"file"}, file);
  }
  if (!latest.tier.empty()) {
    sink.string(key::tier, latest.tier);
  }
  if (!pair.is_in_both()) {
    return;
  }
  if (pair.before->name != pair.after->name) {
    sink.string({"base_name"}, printer.describe(*pair.before).name);
  }
  if (pair.before->tier != pair.after->tier) {
    sink.string({"base_tier"}, printer.describe(*pair.before).tier);
  }
  if (comparison.has_many_files() && comparison.image_of(*pair.before).file != file) {
    sink.string({"base_file"}, comparison.image_of(*pair.before).file);
  }
}

void describe_pairs(Sink& sink, const Key& list_key, const DiffView& view, bool is_in_base, bool is_in_new,
                    const std::vector<bool>& is_listed) {
  static constexpr Key listing_key{"listing", ""};
  const std::span<const MethodPair> pairs = view.comparison.differences();
  std::vector<size_t> chosen;
  for (size_t index = 0; index < pairs.size(); ++index) {
    if ((pairs[index].before != nullptr) == is_in_base && (pairs[index].after != nullptr) == is_in_new) {
      chosen.push_back(index);
    }
  }
  const Sink::Scope list = sink.list(list_key);
  Diagnostics none;
  describe_items_in_parallel(sink, chosen.size(), view.comparison.request().jobs, none, [&]() -> ItemDescriber {
    return [&, printer = std::make_shared<PairPrinter>(view.comparison)](Sink& fork, size_t item, Diagnostics&) {
      const Sink::Scope record = fork.item(Layout::paragraph);
      describe_pair(fork, view.comparison, pairs[chosen[item]], *printer);
      if (is_listed[chosen[item]]) {
        const Sink::Scope lines = fork.list(listing_key, Layout::line);
        for (const PairPrinter::Row& row : printer->rows(pairs[chosen[item]])) {
          fork.text(Sink::no_key, static_cast<char>(row.change), row.text);
        }
      }
    };
  });
}

void describe_files(Sink& sink, const Comparison& comparison) {
  static constexpr Key files_key{"files", ""};
  const Sink::Scope list = sink.list(files_key);
  for (const FileDifference& file : comparison.files()) {
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.string(key::name, file.name);
    if (file.is_in_base && file.is_in_new) {
      sink.string({"status"}, file.differences > 0 ? "changed" : "unchanged");
    } else {
      sink.string({"status"}, file.is_in_new ? "added" : "removed");
    }
    sink.number({"differences"}, static_cast<int64_t>(file.differences));
    describe_growth(sink, file.totals);
  }
}

} // namespace

void describe_diff(Sink& sink, const DiffView& view) {
  static constexpr Key totals_key{"totals", ""};
  static constexpr Key shared_key{"totals_in_both", ""};
  static constexpr Key budget_key{"budget", ""};
  static constexpr Key changed_key{"changed", ""};
  static constexpr Key added_key{"added", ""};
  static constexpr Key removed_key{"removed", ""};
  const Comparison& comparison = view.comparison;
  sink.string({"base"}, view.base_path);
  sink.string({"new"}, view.new_path);
  sink.string({"metric"}, names_of(view.first_metric()).key);
  sink.number({"unchanged"}, static_cast<int64_t>(comparison.unchanged()));
  for (const auto& [key, totals] :
       {std::pair(&totals_key, &comparison.totals()), std::pair(&shared_key, &comparison.shared_totals())}) {
    const Sink::Scope record = sink.record(*key);
    describe_growth(sink, *totals);
  }
  if (view.budget) {
    const Growth growth = comparison.totals().growth(view.first_metric());
    const Sink::Scope record = sink.record(budget_key);
    sink.number({"allowed"}, view.budget->allowance(growth.before));
    sink.number({"growth"}, growth.delta());
    sink.flag({"exceeded"}, !view.is_within_budget());
  }
  describe_files(sink, comparison);
  const std::vector<bool> is_listed = view.choose_listings();
  describe_pairs(sink, changed_key, view, true, true, is_listed);
  describe_pairs(sink, added_key, view, false, true, is_listed);
  describe_pairs(sink, removed_key, view, true, false, is_listed);
}

} // namespace r2rscope

#include "report/diff/diff_report.h"
#include "report/keys.h"
#include "report/method_loop.h"

#include <memory>

namespace r2rscope {
namespace {

void describe_growth(Sink& sink, const Comparison& comparison, const auto& measured) {
  // Made once, since there is a record for each method.
  static const auto ids = [] {
    std::array<std::array<std::string, 2>, metric_names.size()> made;
    for (size_t index = 0; index < made.size(); ++index) {
      made[index] = {concat("base_", metric_names[index].key), concat("new_", metric_names[index].key)};
    }
    return made;
  }();
  for (size_t index = 0; index < metric_names.size(); ++index) {
    if (const auto metric = static_cast<Metric>(index); comparison.request().measures(metric)) {
      sink.number({ids[index][0]}, measured.growth(metric).before);
      sink.number({ids[index][1]}, measured.growth(metric).after);
    }
  }
}

void describe_totals(Sink& sink, const Comparison& comparison, const Totals& totals) {
  describe_growth(sink, comparison, totals);
  for (size_t index = 0; index < metric_names.size(); ++index) {
    if (const auto metric = static_cast<Metric>(index); comparison.request().measures(metric)) {
      const std::string id = concat("lost_", metric_names[index].key);
      sink.number({id}, totals.lost[metric]);
    }
  }
}

void describe_pair(Sink& sink, const Comparison& comparison, const MethodPair& pair, PairPrinter& printer) {
  const PairPrinter::Names names = printer.names(pair);
  sink.string(key::name, names.name);
  describe_growth(sink, comparison, pair);
  if (comparison.has_many_files()) {
    sink.string({"file"}, names.file);
  }
  if (!names.tier.empty()) {
    sink.string(key::tier, names.tier);
  }
  if (pair.is_il_only()) {
    sink.flag({"il_only"}, true);
  }
  if (names.base_name) {
    sink.string({"base_name"}, *names.base_name);
  }
  if (names.base_tier) {
    sink.string({"base_tier"}, *names.base_tier);
  }
  if (names.base_file) {
    sink.string({"base_file"}, *names.base_file);
  }
}

void describe_pairs(Sink& sink, const Key& list_key, const DiffView& view, std::span<const MethodPair> pairs, Fate fate,
                    const std::vector<bool>& is_listed) {
  static constexpr Key listing_key{"listing", ""};
  std::vector<size_t> chosen;
  for (size_t index = 0; index < pairs.size(); ++index) {
    if (pairs[index].fate() == fate) {
      chosen.push_back(index);
    }
  }
  const Sink::Scope list = sink.list(list_key);
  describe_items_in_parallel(
      sink, chosen.size(), view.comparison().request().jobs, Diagnostics::unreported(), [&]() -> ItemDescriber {
        return [&, printer = std::make_shared<PairPrinter>(view.comparison())](Sink& fork, size_t item, Diagnostics&) {
          const Sink::Scope record = fork.item(Layout::paragraph);
          describe_pair(fork, view.comparison(), pairs[chosen[item]], *printer);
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
    sink.string({"status"}, status_name(file));
    sink.number({"differences"}, static_cast<int64_t>(file.differences));
    describe_totals(sink, comparison, file.totals);
  }
}

void describe_other_files(Sink& sink, const OtherFiles& files) {
  static constexpr Key files_key{"other_files", ""};
  sink.number({"other_files_unchanged"}, static_cast<int64_t>(files.unchanged + files.unchanged_il_only));
  const Sink::Scope list = sink.list(files_key);
  for (const OtherFileDifference& file : files.differences) {
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.string(key::name, file.name);
    sink.string(key::kind, file_kind_code(file.kind));
    sink.string({"status"}, fate_name(file.fate));
    sink.number({"base_size"}, file.size.before);
    sink.number({"new_size"}, file.size.after);
  }
}

void describe_lost_assemblies(Sink& sink, const Comparison& comparison) {
  static constexpr Key list_key{"lost_assemblies", ""};
  const Sink::Scope list = sink.list(list_key);
  for (const LostAssembly& assembly : comparison.lost_assemblies()) {
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.string(key::name, assembly.name);
    sink.string({"file"}, comparison.images()[assembly.image].file);
    sink.number({"base_size"}, assembly.measures[Metric::size]);
  }
}

void describe_changed_conditions(Sink& sink, const Comparison& comparison) {
  static constexpr Key list_key{"image_conditions", ""};
  static constexpr Key removed_key{"removed", ""};
  static constexpr Key added_key{"added", ""};
  const Sink::Scope list = sink.list(list_key);
  for (const ConditionDifference& each : comparison.conditions()) {
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.string({"file"}, comparison.images()[each.image].file);
    for (const auto& [key, conditions] : {std::pair(&removed_key, &each.removed), std::pair(&added_key, &each.added)}) {
      const Sink::Scope texts = sink.list(*key);
      for (const std::string& condition : *conditions) {
        sink.string(Sink::no_key, condition);
      }
    }
  }
}

} // namespace

void describe_diff(Sink& sink, const DiffView& view) {
  static constexpr Key totals_key{"totals", ""};
  static constexpr Key shared_key{"totals_in_both", ""};
  static constexpr Key budget_key{"budget", ""};
  static constexpr Key unchecked_key{"unchecked", ""};
  const Comparison& comparison = view.comparison();
  sink.string({"base"}, view.result.base_path);
  sink.string({"new"}, view.result.new_path);
  sink.string({"metric"}, names_of(view.result.first_metric()).key);
  sink.number({"unchanged"}, static_cast<int64_t>(comparison.unchanged()));
  sink.number({"unchanged_il_only"}, static_cast<int64_t>(comparison.unchanged_il_only()));
  for (const auto& [key, totals] :
       {std::pair(&totals_key, &comparison.totals()), std::pair(&shared_key, &comparison.shared_totals())}) {
    const Sink::Scope record = sink.record(*key);
    describe_totals(sink, comparison, *totals);
  }
  if (view.result.budget) {
    const Growth growth = view.result.judged_growth();
    const Sink::Scope record = sink.record(budget_key);
    sink.number({"allowed"}, view.result.budget->allowance(growth.before));
    sink.number({"growth"}, growth.delta());
    sink.flag({"exceeded"}, view.result.fails_gate());
  }
  describe_files(sink, comparison);
  describe_other_files(sink, view.result.other_files);
  describe_lost_assemblies(sink, comparison);
  describe_changed_conditions(sink, comparison);
  const std::vector<bool> is_listed = view.result.choose_listings(view.listings);
  for (const Fate fate : {Fate::changed, Fate::added, Fate::removed, Fate::lost, Fate::gained}) {
    describe_pairs(sink, {fate_name(fate), ""}, view, comparison.differences(), fate, is_listed);
  }
  describe_pairs(sink, unchecked_key, view, comparison.unchecked(), Fate::changed,
                 std::vector<bool>(comparison.unchecked().size()));
}

} // namespace r2rscope

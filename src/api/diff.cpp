#include "analysis/diff/diff_builds.h"
#include "os/path.h"
#include "output/pair_printer.h"

#include <r2rscope/diff.h>

namespace r2rscope::api {
namespace {

r2rscope::DiffRequest full_request(const DiffRequest& chosen) {
  r2rscope::DiffRequest request{text_of(chosen.base_path), text_of(chosen.new_path), chosen.references, chosen.members};
  ComparisonRequest& comparison = request.comparison;
  comparison.query.pattern = chosen.pattern;
  comparison.query.is_regex = chosen.regex;
  comparison.options.debug_info = chosen.debug_info;
  comparison.options.gc = chosen.gc;
  comparison.options.unwind = chosen.unwind;
  comparison.options.syntax = chosen.att_syntax ? Syntax::att : Syntax::intel;
  comparison.options.measures_tables = true;
  comparison.metrics = parse_metrics(chosen.metrics);
  comparison.jobs = chosen.jobs;
  if (chosen.max_growth) {
    request.budget.emplace(*chosen.max_growth, comparison.metrics.front());
  }
  return request;
}

Metrics metrics_of(const auto& measured) {
  const auto of = [&](Metric metric) {
    const r2rscope::Growth growth = measured.growth(metric);
    return Growth{growth.before, growth.after};
  };
  return {of(Metric::size),       of(Metric::prolog_size), of(Metric::instructions), of(Metric::gc_size),
          of(Metric::debug_size), of(Metric::bounds),      of(Metric::variables)};
}

MethodChange method_change(const MethodPair& pair, std::string_view status, PairPrinter& printer) {
  PairPrinter::Names names = printer.names(pair);
  return {.status = status,
          .name = std::move(names.name),
          .file = std::string(names.file),
          .tier = std::move(names.tier),
          .base_name = std::move(names.base_name),
          .base_file = std::optional<std::string>(names.base_file),
          .base_tier = std::move(names.base_tier),
          .il_only = pair.is_il_only(),
          .metrics = metrics_of(pair)};
}

std::vector<MethodChange> method_changes(const r2rscope::DiffResult& found, size_t listings) {
  const Comparison& comparison = *found.comparison;
  const std::vector<bool> is_listed = found.choose_listings(listings);
  PairPrinter printer(comparison);
  std::vector<MethodChange> methods;
  for (size_t index = 0; index < is_listed.size(); ++index) {
    const MethodPair& pair = comparison.differences()[index];
    MethodChange& method = methods.emplace_back(method_change(pair, fate_name(pair.fate()), printer));
    if (is_listed[index]) {
      for (const PairPrinter::Row& row : printer.rows(pair)) {
        method.listing.push_back(concat(static_cast<char>(row.change), row.text));
      }
    }
  }
  for (const MethodPair& pair : comparison.unchecked()) {
    methods.push_back(method_change(pair, "unchecked", printer));
  }
  return methods;
}

void add_file_changes(const r2rscope::DiffResult& found, DiffResult& result) {
  const Comparison& comparison = *found.comparison;
  for (const FileDifference& file : comparison.files()) {
    result.files.push_back({file.name, status_name(file), file.differences, metrics_of(file.totals)});
  }
  for (const OtherFileDifference& file : found.other_files.differences) {
    result.other_files.push_back(
        {file.name, file_kind_code(file.kind), fate_name(file.fate), {file.size.before, file.size.after}});
  }
  for (const r2rscope::LostAssembly& lost : comparison.lost_assemblies()) {
    result.lost_assemblies.push_back({lost.name, comparison.images()[lost.image].file, lost.measures[Metric::size]});
  }
  for (const ConditionDifference& each : comparison.conditions()) {
    result.image_conditions.push_back({comparison.images()[each.image].file,
                                       {each.removed.begin(), each.removed.end()},
                                       {each.added.begin(), each.added.end()}});
  }
}

} // namespace

DiffResult diff(const DiffRequest& request) {
  Diagnostics diagnostics;
  const r2rscope::DiffResult found = diff_builds(full_request(request), diagnostics);
  const Comparison& comparison = *found.comparison;
  DiffResult result{.has_differences = found.has_differences(),
                    .totals = metrics_of(comparison.totals()),
                    .totals_in_both = metrics_of(comparison.shared_totals()),
                    .methods = method_changes(found, request.listings),
                    .unchanged = comparison.unchanged(),
                    .unchanged_il_only = comparison.unchanged_il_only()};
  if (found.budget) {
    const r2rscope::Growth growth = found.judged_growth();
    result.budget = {found.budget->allowance(growth.before), growth.delta(), found.fails_gate()};
  }
  add_file_changes(found, result);
  Diagnostics of_measuring = comparison.measuring_problems();
  diagnostics.absorb(of_measuring);
  result.diagnostics = diagnostics.list();
  return result;
}

} // namespace r2rscope::api

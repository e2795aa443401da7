#include "analysis/diff/diff_builds.h"

#include "analysis/diff/diff_inputs.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace r2rscope {
namespace {

void fit_metrics(std::span<const ComparedImage> images, ComparisonRequest& request) {
  request.has_time =
      std::ranges::all_of(images, [](const ComparedImage& each) { return each.image->samples() != nullptr; });
  if (request.has_time && request.prefers_time) {
    request.metrics = {Metric::time};
  }
  const bool are_all = request.metrics.size() == metric_names.size();
  if (!request.has_time && std::erase(request.metrics, Metric::time) > 0 && !are_all) {
    fail(Problem::usage, "--metric time compares two captures that `r2rscope profile --save` wrote");
  }
}

ComparisonRequest fitted_to(std::span<const ComparedImage> images, ComparisonRequest request) {
  const auto side_has = [&](bool is_new, bool SourceTraits::* trait) {
    return std::ranges::any_of(
        images, [&](const ComparedImage& each) { return each.is_new == is_new && each.image->traits().*trait; });
  };
  fit_metrics(images, request);
  CompareOptions& options = request.options;
  options.has_captures = side_has(false, &SourceTraits::is_of_process) || side_has(true, &SourceTraits::is_of_process);
  options.mixes_notations = side_has(false, &SourceTraits::stores_names) != side_has(true, &SourceTraits::stores_names);
  if (options.offsets == OffsetStyle::natural) {
    options.offsets = options.has_captures ? OffsetStyle::jit : OffsetStyle::il;
  }
  options.measures_tables = options.measures_tables || request.compares_tables();
  return request;
}

} // namespace

std::array<std::string, 2> DiffRequest::compared_paths() const {
  return {namesake_in(base_path, new_path), namesake_in(new_path, base_path)};
}

std::vector<Metric> DiffResult::known_metrics() const {
  std::vector<Metric> metrics;
  for (size_t index = 0; index < metric_names.size(); ++index) {
    if (comparison->request().measures(static_cast<Metric>(index))) {
      metrics.push_back(static_cast<Metric>(index));
    }
  }
  return metrics;
}

bool DiffResult::has_differences() const {
  return !comparison->differences().empty() || !comparison->conditions().empty() ||
         std::ranges::any_of(other_files.differences, &OtherFileDifference::is_il_only);
}

std::vector<bool> DiffResult::choose_listings(size_t count) const {
  const std::span<const MethodPair> pairs = comparison->differences();
  std::vector<bool> is_listed(pairs.size(), count >= pairs.size());
  if (count > 0 && count < pairs.size()) {
    std::vector<size_t> order(pairs.size());
    std::iota(order.begin(), order.end(), size_t{0});
    // A method that only one side has says least about what changed.
    std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
      return std::pair(pairs[index].fate() == Fate::changed, std::abs(pairs[index].growth(first_metric()).delta()));
    });
    for (const size_t index : std::span(order).first(count)) {
      is_listed[index] = true;
    }
  }
  return is_listed;
}

DiffResult diff_builds(const DiffRequest& request, Diagnostics& diagnostics) {
  const std::array<std::string, 2> paths = request.compared_paths();
  DiffInputs inputs(paths, {request.references, {.enabled = false}, request.tier}, request.members, diagnostics);
  DiffResult result{
      .base_path = paths[0], .new_path = paths[1], .images = inputs.take_opened(), .budget = request.budget};
  result.comparison =
      std::make_unique<const Comparison>(inputs.images(), fitted_to(inputs.images(), request.comparison), diagnostics);
  for (const ComparedImage& each : inputs.images()) {
    Diagnostics missing;
    each.image->modules().report_missing(missing);
    diagnostics.absorb(missing, each.path);
  }
  if (request.comparison.query.empty()) {
    result.other_files = OtherFiles::compare(inputs.others());
  }
  return result;
}

std::vector<Metric> parse_metrics(std::span<const std::string> names) {
  std::vector<Metric> metrics;
  for (const std::string& name : names) {
    if (name != "all" && std::ranges::count(metric_names, name, &MetricNames::option) == 0) {
      fail(Problem::usage, "there is no metric '", name, '\'');
    }
    for (size_t index = 0; index < metric_names.size(); ++index) {
      const auto metric = static_cast<Metric>(index);
      if ((name == "all" || name == names_of(metric).option) && std::ranges::count(metrics, metric) == 0) {
        metrics.push_back(metric);
      }
    }
  }
  return metrics.empty() ? std::vector{Metric::size} : metrics;
}

std::string_view status_name(const FileDifference& file) {
  if (file.fate) {
    return fate_name(*file.fate);
  }
  return file.unchecked > 0 ? "unchecked" : "unchanged";
}

} // namespace r2rscope

#include "report/cost_report.h"

#include "analysis/values/cost_counter.h"
#include "report/keys.h"
#include "report/method_reports.h"

#include <algorithm>
#include <array>
#include <memory>

namespace r2rscope {
namespace {

struct CostColumn {
  std::string_view option;
  Key key;
  uint32_t Costs::* count = nullptr;
};

constexpr auto cost_columns = std::to_array<CostColumn>({
    {"allocations", {"allocations", "Allocations"}, &Costs::allocations},
    {"boxes", {"boxes", "Boxes"}, &Costs::boxes},
    {"bounds-checks", {"bounds_checks", "Bounds checks"}, &Costs::bounds_checks},
    {"indirect-calls", {"indirect_calls", "Indirect calls"}, &Costs::indirect_calls},
});

std::vector<TableColumn> cost_table_columns(const MethodSelection::OfImage& first) {
  std::vector<TableColumn> columns;
  if (!first.member.empty()) {
    columns.push_back({&key::member, -32});
  }
  columns.insert(columns.end(), {{&key::rva, -10}, {&key::size, 7}});
  columns.insert(
      columns.end(),
      {{&cost_columns[0].key, 11}, {&cost_columns[1].key, 5}, {&cost_columns[2].key, 13}, {&cost_columns[3].key, 14}});
  if (first.image->traits().is_of_process) {
    columns.push_back({&key::tier, -18});
  }
  columns.push_back({&key::name, 0});
  return columns;
}

} // namespace

std::vector<std::string> cost_names() {
  std::vector<std::string> names;
  std::ranges::transform(cost_columns, std::back_inserter(names),
                         [](const CostColumn& each) { return std::string(each.option); });
  return names;
}

void describe_method_costs(Sink& sink, const MethodSelection& selection, std::span<const std::string> required,
                           Diagnostics& diagnostics) {
  const auto is_wanted = [&](const Costs& costs) {
    return std::ranges::all_of(cost_columns, [&](const CostColumn& each) {
      return costs.*each.count > 0 || std::ranges::count(required, each.option) == 0;
    });
  };
  const std::vector<TableColumn> columns = cost_table_columns(selection.images.front());
  const Sink::Scope table = sink.table(key::methods, columns);
  describe_each_image(sink, selection, diagnostics, [&](const MethodSelection::OfImage& part) -> MethodDescriber {
    return [&, counter = std::make_shared<CostCounter>(*part.image)](Sink& fork, const Method& method,
                                                                     Diagnostics& problems) {
      if (const std::optional<Costs> costs = counter->count(method, problems); costs && is_wanted(*costs)) {
        const Sink::Scope row = fork.item(Layout::paragraph);
        describe_method_row(fork, part, counter->body());
        for (const CostColumn& each : cost_columns) {
          fork.number(each.key, (*costs).*each.count);
        }
      }
    };
  });
}

} // namespace r2rscope

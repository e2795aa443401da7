#include "analysis/size/measure_sizes.h"
#include "api/paths.h"

#include <r2rscope/size.h>

namespace r2rscope::api {
namespace {

r2rscope::SizeRequest full_request(const SizeRequest& chosen) {
  const size_t top = chosen.top == 0 ? SIZE_MAX : chosen.top;
  return {.inputs = SizeInputs::list(texts_of(chosen.paths), texts_of(chosen.base)),
          .levels = parse_levels(chosen.by),
          .order = {.by_growth = !chosen.base.empty(), .top = top, .nested_top = top},
          .measure = {.open = {chosen.references, {.enabled = false}},
                      .members = chosen.members,
                      .tracks_owners = !chosen.by.empty(),
                      .jobs = chosen.jobs}};
}

std::vector<PartSize> part_sizes(const PartSizes& now, const PartSizes& base) {
  std::vector<PartSize> parts;
  parts.reserve(all_parts.size());
  for (const Part part : all_parts) {
    parts.push_back({part_name(part), now[part], base[part]});
  }
  return parts;
}

std::vector<SizeGroup> groups_below(const r2rscope::SizeGroup& parent) {
  std::vector<SizeGroup> groups;
  groups.reserve(parent.children.size());
  for (const r2rscope::SizeGroup* group : parent.children) {
    groups.push_back({std::string(group->name), group->now.size, group->base.size, group->now.code, group->now.methods,
                      group->instances, groups_below(*group)});
  }
  return groups;
}

} // namespace

SizeResult size(const SizeRequest& request) {
  require_paths(request.paths);
  Diagnostics diagnostics;
  const r2rscope::SizeResult found = measure_sizes(full_request(request), diagnostics);
  const PartSizes base = found.base.value_or(PartSizes{});
  SizeResult result{.size = found.parts.total(),
                    .base_size = base.total(),
                    .parts = part_sizes(found.parts, base),
                    .groups = groups_below(found.tree->root()),
                    .uncounted_composites = found.uncounted_composites,
                    .diagnostics = diagnostics.list()};
  for (const r2rscope::SizeResult::File& file : found.files) {
    result.files.push_back({file.path, file.parts.total(), part_sizes(file.parts, {})});
  }
  return result;
}

} // namespace r2rscope::api

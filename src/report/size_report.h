#pragma once

#include "analysis/size/size_tree.h"
#include "model/size/part.h"
#include "output/sink.h"

#include <optional>
#include <string>
#include <vector>

namespace r2rscope {

struct SizeReport {
  struct File {
    std::string path;
    PartSizes parts;
  };

  std::vector<File> files;
  PartSizes parts;
  /// Of the build that this is compared with.
  std::optional<PartSizes> base;
};

/// All but the groups.
void describe_size_totals(Sink& sink, const SizeReport& report);
/// The `by` and `groups` members, as nested records.
void describe_size_groups(Sink& sink, const SizeReport& report, const SizeTree& tree, bool with_compiled = false);

/// For people: a table of parts unless `only_groups`, then one of groups, indented.
void describe_size_tables(Sink& sink, const SizeReport& report, const SizeTree& tree, bool only_groups);
/// For spreadsheets: a row for each innermost group, with a column for each level.
void describe_size_rows(Sink& sink, const SizeReport& report, const SizeTree& tree);

} // namespace r2rscope

#pragma once

#include "analysis/size/measure_sizes.h"
#include "analysis/uses/retention.h"
#include "output/sink.h"

namespace r2rscope {

/// All but the groups.
void describe_size_totals(Sink& sink, const SizeResult& result);
/// The `by` and `groups` members, as nested records.
void describe_size_groups(Sink& sink, const SizeResult& result);

/// For people: a table of parts unless `only_groups`, then one of groups, indented.
void describe_size_tables(Sink& sink, const SizeResult& result, bool only_groups);
/// For spreadsheets: a row for each innermost group, with a column for each level.
void describe_size_rows(Sink& sink, const SizeResult& result);

/// Text has a table of methods and one of types, and the other formats one list of both.
void describe_retainers(Sink& sink, const SizeResult& result, const Retainers& retainers, Format format);

} // namespace r2rscope

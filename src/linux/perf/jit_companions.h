#pragma once

// A capture's code as perf is to be told of it: mappings of a companion, which cover those of the code heaps.

#include "linux/perf/address_ranges.h"
#include "linux/perf/mapped_files.h"

#include <string>
#include <vector>

namespace r2rscope::perf {

/// How many of a capture's bodies lie in these heaps.
size_t count_bodies_in(const CodeSource& capture, const AddressRanges& heaps);

/// One companion, unless the heaps lie farther apart than unwind tables reach. The addresses of their parts are the
/// process's, and unwind tables go where nothing is `occupied`. perf will call them by `path`.
std::vector<NamedImage> export_jit_code(const CodeSource& capture, const std::string& path, const AddressRanges& heaps,
                                        AddressRanges occupied, const CompanionStore& store, Diagnostics& diagnostics);

} // namespace r2rscope::perf

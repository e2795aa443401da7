#pragma once

#include "base/diagnostics.h"
#include "model/method_table.h"
#include "output/sink.h"

#include <functional>
#include <span>

namespace r2rscope {

/// Describes one method as the next member of a list. It may keep state, since it serves one thread.
using MethodDescriber = std::function<void(Sink&, const Method&, Diagnostics&)>;

/// Fills the list that is open in `sink`, on `jobs` threads (0 for all). The result is the same for any number.
void describe_in_parallel(Sink& sink, std::span<const Method> methods, unsigned jobs, Diagnostics& diagnostics,
                          const std::function<MethodDescriber()>& make_describer);

/// The same for `count` items of any kind, by index.
using ItemDescriber = std::function<void(Sink&, size_t, Diagnostics&)>;
void describe_items_in_parallel(Sink& sink, size_t count, unsigned jobs, Diagnostics& diagnostics,
                                const std::function<ItemDescriber()>& make_describer);

} // namespace r2rscope

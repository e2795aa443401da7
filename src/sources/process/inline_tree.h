#pragma once

// Makes an inline tree whole. The runtime reports where each call is, but a checked JIT prints the statement that holds
// it; .NET 8 loses links between nodes; and .NET 10 reports garbage for the calls. The parents' IL makes up for each.

#include "formats/nettrace/runtime_events.h"
#include "sources/process/il_calls.h"

#include <optional>
#include <span>
#include <vector>

namespace r2rscope {

/// Empty where a method's assembly cannot be read.
struct MethodCalls {
  std::optional<CalleeKey> key;
  std::vector<IlCall> calls;
};

/// `methods` has an entry for each node. The result has one too, in which only `method` is left unset.
std::vector<CapturedInline> complete_inline_tree(std::span<const ReportedInline> nodes,
                                                 std::span<const MethodCalls* const> methods, bool trusts_calls);

} // namespace r2rscope

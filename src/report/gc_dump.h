#pragma once

#include "model/code_source.h"
#include "model/method_body.h"
#include "output/sink.h"

namespace r2rscope {

/// The `gc` member of a method.
void dump_gc_info(Sink& sink, const MethodBody& body, const Architecture& architecture, bool raw);

/// The `at` member of a method: what the collector would see at those of the addresses that lie in it.
void dump_gc_states(Sink& sink, const CodeSource& image, const MethodBody& body, std::span<const uint64_t> addresses);

} // namespace r2rscope

#pragma once

// Why the kernel will not sample, and what to change. Each of these throws.

#include <cstdint>

namespace r2rscope {

/// Returns on x64.
void require_sampled_processor();

/// `error` is the errno of perf_event_open for our own process.
[[noreturn]] void explain_refusal(int error, uint32_t frequency);

/// The same for another process, when our own was accepted.
[[noreturn]] void explain_refusal_of(int process, int error);

} // namespace r2rscope

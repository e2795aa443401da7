#pragma once

namespace r2rscope {

/// Asks that the heap's next megabytes be huge pages, which saves faults and misses of the TLB. Only a hint, for a
/// program to give before it starts threads. docs/speed.md has the gain.
void prefer_huge_pages();

} // namespace r2rscope

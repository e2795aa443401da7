#pragma once

namespace r2rscope {

/// Asks that the main thread's heap be made of huge pages, since faulting in small ones is a sixth of a short run.
/// For a program to call first, before it has threads. It changes nothing but speed, and the system may ignore it.
void prefer_huge_pages();

} // namespace r2rscope

#include "os/huge_pages.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

namespace r2rscope {

void prefer_huge_pages() {
  constexpr int reserve = 32 << 20;
  constexpr size_t huge_page = 2 << 20;
  constexpr size_t size = reserve - (2 * huge_page);
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
  ::mallopt(M_MMAP_THRESHOLD, reserve);
  ::mallopt(M_TOP_PAD, reserve);
  // NOLINTEND(concurrency-mt-unsafe)
  // The advice stays with the addresses, which go back to the heap.
  void* block = std::aligned_alloc(huge_page, size);
  ::madvise(block, size, MADV_HUGEPAGE);
  std::free(block);
}

} // namespace r2rscope

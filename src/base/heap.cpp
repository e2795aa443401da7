#include "base/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

namespace r2rscope {

void prefer_huge_pages() {
  constexpr int reserve = 32 << 20;
  constexpr size_t huge_page = 2 << 20;
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
  ::mallopt(M_MMAP_THRESHOLD, reserve);
  ::mallopt(M_TOP_PAD, reserve);
  // NOLINTEND(concurrency-mt-unsafe)
  void* start = ::sbrk(0);
  // This makes the heap grow now, by the whole reserve, and leaves unused the small pages before the first huge one.
  [[maybe_unused]] static void* volatile const filler = std::malloc(huge_page);
  auto size = static_cast<size_t>(static_cast<char*>(::sbrk(0)) - static_cast<char*>(start));
  if (std::align(huge_page, huge_page, start, size) != nullptr) {
    ::madvise(start, size, MADV_HUGEPAGE);
  }
}

} // namespace r2rscope

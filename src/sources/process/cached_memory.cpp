#include "sources/process/cached_memory.h"

namespace r2rscope {

std::vector<uint8_t> CachedMemory::read_some(uint64_t address, size_t size) const {
  constexpr size_t page_size = 0x1000;
  constexpr size_t most_pages = 0x8000;
  constexpr size_t work_of_a_read = 64;
  work_ += std::min<uint64_t>(size, limits::memory_work) + work_of_a_read;
  if (is_spent()) {
    fail(Problem::limit, "reading it takes more than the limit of ", limits::memory_work >> 30, " GiB");
  }
  if (size > 16 * page_size) {
    return space_.read_some(address, size);
  }
  if (pages_.size() > most_pages) {
    pages_.clear();
  }
  std::vector<uint8_t> bytes;
  while (bytes.size() < size) {
    const uint64_t next = address + bytes.size();
    const auto [page, is_new] = pages_.try_emplace(next / page_size);
    if (is_new) {
      page->second = space_.read_some(next - (next % page_size), page_size);
    }
    const Bytes piece = Bytes(page->second).clip(next % page_size, size - bytes.size());
    if (piece.empty()) {
      break;
    }
    bytes.insert(bytes.end(), piece.span().begin(), piece.span().end());
  }
  return bytes;
}

} // namespace r2rscope

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace r2rscope {

struct FileRange {
  uint64_t start = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - start; }
};

/// Which bytes of a file are spoken for. Covering the same bytes again costs next to nothing, however many they are.
class Coverage {
public:
  explicit Coverage(uint64_t size);

  /// Returns how many of the bytes were not covered before. The range lies in the file.
  uint64_t cover(FileRange range);
  /// In order.
  std::vector<FileRange> gaps() const;

private:
  size_t first_open_word(size_t from);

  uint64_t size_;
  /// A bit for each byte.
  std::vector<uint64_t> words_;
  /// For a word that is full, how many from it on are known to be.
  std::vector<uint32_t> full_run_;
};

} // namespace r2rscope

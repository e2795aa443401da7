#pragma once

#include "base/output.h"
#include "base/text.h"

#include <cstdint>
#include <string_view>

namespace r2rscope {

/// Writes a long run of small pieces as aligned blocks with their space reserved, which ext4 takes in half the time.
class BlockWriter {
public:
  /// `offset` must be 0 for a stream.
  explicit BlockWriter(Output& out, uint64_t offset = 0) : out_(out), offset_(offset) {}

  void append(std::string_view bytes);
  /// Call it after the last piece.
  void flush();

private:
  void write(std::string_view bytes);

  Output& out_;
  /// Of the first pending byte.
  uint64_t offset_;
  Text pending_;
};

} // namespace r2rscope

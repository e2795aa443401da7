#pragma once

// The little of ELF that telling .NET's native files apart needs (the System V ABI, chapters 4 and 5).

#include "base/bytes.h"

#include <string_view>

namespace r2rscope {

class ElfFile {
public:
  /// Little-endian ELF only, as on every target of .NET that precompiles.
  static bool has_signature(Bytes file);
  explicit ElfFile(Bytes file);

  /// It names a dynamic loader, which libraries do not.
  bool is_program() const;
  bool has_section(std::string_view name) const;

private:
  uint64_t word(Bytes bytes, size_t narrow_offset, size_t wide_offset) const;
  uint16_t header_field(size_t narrow_offset) const;

  Bytes file_;
  bool is_wide_;
};

} // namespace r2rscope

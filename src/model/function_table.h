#pragma once

// The runtime functions: the stretches of code, sorted by address, that each have one unwind record.

#include "arch/unwind.h"
#include "base/diagnostics.h"
#include "sources/r2r/image_header.h"

#include <cstdint>
#include <optional>
#include <span>

namespace r2rscope {

/// Functions `first` up to but not including `end`.
struct FunctionRange {
  uint32_t first = 0;
  uint32_t end = 0;
};

class FunctionTable {
public:
  /// The header must outlive it.
  FunctionTable(const ImageHeader& header, Diagnostics& diagnostics);

  uint32_t size() const { return size_; }
  FunctionEntry operator[](uint32_t index) const;
  /// The function that holds `rva`.
  std::optional<uint32_t> find(Rva rva) const;

  /// Cold code, if the image has any, comes after all of the hot.
  uint32_t first_cold() const;
  /// Of the method whose first function is `hot`.
  FunctionRange cold_functions(uint32_t hot) const;
  /// The first function of the method that a cold function belongs to; any other function itself.
  uint32_t hot_function(uint32_t index) const;

private:
  const ImageHeader& header_;
  Bytes entries_;
  Bytes hot_cold_;
  /// In place of `entries_`, for a capture.
  std::span<const FunctionEntry> captured_;
  uint32_t entry_size_;
  uint32_t size_ = 0;
};

} // namespace r2rscope

#pragma once

#include "base/diagnostics.h"
#include "model/function_table.h"
#include "sources/r2r/image_header.h"

namespace r2rscope {

/// An image's table of functions, read in place.
class RuntimeFunctions final : public FunctionTable {
public:
  /// The header must outlive it.
  RuntimeFunctions(const ImageHeader& header, Diagnostics& diagnostics);

  uint32_t size() const override { return size_; }
  FunctionEntry operator[](uint32_t index) const override;
  Bytes stored() const override { return entries_; }
  uint32_t first_cold() const override;
  FunctionRange cold_functions(uint32_t hot) const override;
  uint32_t hot_function(uint32_t index) const override;

private:
  size_t count_up_to(Rva rva) const override;

  const ImageHeader& header_;
  Bytes entries_;
  Bytes hot_cold_;
  uint32_t entry_size_;
  uint32_t size_ = 0;
};

} // namespace r2rscope

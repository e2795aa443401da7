#pragma once

// The runtime functions: the pieces of code, sorted by address, that each have one unwind record.

#include "arch/unwind.h"
#include "base/interface.h"

#include <cstdint>
#include <optional>

namespace r2rscope {

/// Functions `first` up to but not including `end`.
struct FunctionRange {
  uint32_t first = 0;
  uint32_t end = 0;
};

class FunctionTable : public Interface {
public:
  virtual uint32_t size() const = 0;
  virtual FunctionEntry operator[](uint32_t index) const = 0;
  /// The function that holds `rva`.
  std::optional<uint32_t> find(Rva rva) const;
  /// The table's bytes, for an error to name; empty if it is not stored as one.
  virtual Bytes stored() const { return {}; }

  /// What the other tables call the function's start.
  virtual Rva stored_start(uint32_t index) const { return (*this)[index].code.rva; }
  /// The function after the last of a method's, if the table tells. Otherwise the method's GC info does.
  virtual std::optional<uint32_t> end_of_method(uint32_t /*first*/) const { return std::nullopt; }

  /// Cold code, if there is any, comes after all of the hot.
  virtual uint32_t first_cold() const { return size(); }
  /// Of the method whose first function is `hot`.
  virtual FunctionRange cold_functions(uint32_t /*hot*/) const { return {}; }
  /// The first function of the method that a cold function belongs to; any other function itself.
  virtual uint32_t hot_function(uint32_t index) const { return index; }

private:
  /// How many functions start at or before `rva`.
  virtual size_t count_up_to(Rva rva) const = 0;
};

} // namespace r2rscope

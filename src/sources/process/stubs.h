// The runtime's small pieces of code that stand between a call and a method: its PrecodeStubs contract, and more.
#pragma once

#include "sources/process/code_heaps.h"

namespace r2rscope {

/// StubCodeBlockKind in the runtime's codeman.h, as .NET 11 numbers them.
enum class StubKind : uint8_t {
  none,
  jump,
  dynamic_helper,
  precode,
  fixup_precode,
  dispatch,
  resolve,
  lookup,
  vtable,
  call_counting,
  other,
  shuffle_thunk,
};

StubKind stub_kind_of(const Contract& runtime, uint64_t address);

/// Such as `dispatch stub`; empty if the address is in none.
std::string stub_kind_at(const Contract& runtime, uint64_t address);

/// The method whose entry point is the precode at this address.
std::optional<uint64_t> method_of_precode(const Contract& runtime, uint64_t address);
/// The same for the cell that a precode jumps through, and that code calls through too.
std::optional<uint64_t> method_of_precode_cell(const Contract& runtime, uint64_t cell);

} // namespace r2rscope

#pragma once

// WebAssembly code has no addresses, so the tables of its image count virtual ones. A function has a few, and stores
// the current one in its frame before it calls anything. Runtime function N is the module's function N.

#include "base/diagnostics.h"
#include "model/function_table.h"
#include "model/method_body.h"
#include "sources/r2r/image_header.h"

namespace r2rscope {

class WasmFunctions final : public FunctionTable {
public:
  WasmFunctions(const ImageHeader& header, Diagnostics& diagnostics);

  uint32_t size() const override { return static_cast<uint32_t>(code_.size()); }
  FunctionEntry operator[](uint32_t index) const override;
  Bytes stored() const override { return entries_; }
  Rva stored_start(uint32_t index) const override;
  std::optional<uint32_t> end_of_method(uint32_t first) const override;

private:
  size_t count_up_to(Rva rva) const override;

  Bytes entries_;
  std::vector<RvaRange> code_;
};

/// The stored clauses with offsets in the body's code. A handler is its funclet, and a protected region reaches from
/// the store of its first virtual address to that of the first one past it.
std::vector<ExceptionClause> place_wasm_clauses(Bytes stored, const MethodBody& body, const FunctionTable& functions);

/// Its bounds count the code as the JIT wrote it, before crossgen2 made it shorter. Moves them onto the code as it is.
void place_wasm_bounds(MethodBody& body, Disassembler& code);

} // namespace r2rscope

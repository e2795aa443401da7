#pragma once

#include "arch/disassembler.h"

#include <memory>

namespace r2rscope::wasm {

/// Each range that it decodes is a whole function, from its size on. `addresses` maps the module, and must outlive it.
std::unique_ptr<Disassembler> make_wasm_disassembler(const AddressMap& addresses, const DisassemblerOptions& options);

/// The JIT leaves five bytes for each number that crossgen2 fills in, and crossgen2 then takes out what it did not
/// need. This is how many it took out of an instruction. `before` is the one before, and is empty for a function's
/// start.
uint32_t bytes_taken_out(Bytes instruction, Bytes before);

} // namespace r2rscope::wasm

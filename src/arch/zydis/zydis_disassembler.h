#pragma once

#include "arch/disassembler.h"

#include <memory>

namespace r2rscope {

enum class ZydisMode : uint8_t { x86, x64 };

std::unique_ptr<Disassembler> make_zydis_disassembler(ZydisMode mode, const AddressMap& addresses,
                                                      const DisassemblerOptions& options);

} // namespace r2rscope

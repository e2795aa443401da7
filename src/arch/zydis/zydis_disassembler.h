#pragma once

#include "arch/disassembler.h"

#include <memory>

namespace r2rscope {

std::unique_ptr<Disassembler> make_zydis_disassembler(const AddressMap& addresses, const DisassemblerOptions& options);

} // namespace r2rscope

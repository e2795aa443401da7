#pragma once

#include "arch/disassembler.h"
#include "arch/zydis/zydis_disassembler.h"

#include <cstddef>
#include <optional>

namespace r2rscope {

/// The table of the switch that ends in instruction `jump`, if that is what it is. Nothing records these tables, so
/// they are recognised by the JIT's code for them.
std::optional<JumpTable> find_jump_table(const Disassembler& code, size_t jump, ZydisMode mode,
                                         const AddressMap& addresses);

} // namespace r2rscope

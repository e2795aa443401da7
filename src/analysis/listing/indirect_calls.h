#pragma once

#include "analysis/listing/labels.h"
#include "arch/disassembler.h"

#include <optional>

namespace r2rscope {

/// For a call or jump through a register: the address that was put in the register, or that it was loaded from,
/// earlier in the same block. Virtual calls take this form, since the callee needs the address of its cell.
///
///     lea   r11, [cell]
///     call  [r11]
std::optional<Rva> source_of_indirect_call(const Disassembler& code, const Instruction& call, const Labels& joins);

} // namespace r2rscope

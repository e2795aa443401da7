#pragma once

#include "arch/operations/operation.h"

#include <span>

namespace r2rscope {

Operation read_x64_operation(std::span<const uint8_t> bytes, const InstructionForm& form);
Operation read_x86_operation(std::span<const uint8_t> bytes, const InstructionForm& form);
Operation read_a64_operation(std::span<const uint8_t> bytes, const InstructionForm& form);
Operation read_thumb_operation(std::span<const uint8_t> bytes, const InstructionForm& form);

/// `result = sum`, by an instruction that writes nothing else.
inline Operation sum_into(Register result, const Sum& sum, bool is_narrow = false) {
  return {.sum = sum, .registers = {result, Register::none}, .kind = Operation::Kind::sum, .is_narrow = is_narrow};
}

inline Operation memory_move(bool is_load, const Sum& address, uint32_t size, Register first,
                             Register second = Register::none) {
  return {.sum = address,
          .registers = {first, second},
          .kind = is_load ? Operation::Kind::load : Operation::Kind::store,
          .size = static_cast<uint8_t>(size),
          .writes_memory = !is_load};
}

} // namespace r2rscope

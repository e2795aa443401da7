#pragma once

// The instructions that x86 and x64 frames have in common, recognised by their bytes.

#include "arch/native_abi.h"
#include "base/bytes.h"

#include <cstdint>

namespace r2rscope {

/// The size of the ModRM byte at `offset`, with the SIB byte and displacement that it calls for.
inline uint32_t modrm_size(Bytes code, size_t offset) {
  const auto modrm = code.read<uint8_t>(offset);
  const unsigned mode = modrm >> 6U;
  const bool has_sib = mode != 3 && (modrm & 7U) == 4;
  const unsigned base = (has_sib ? code.read<uint8_t>(offset + 1) : modrm) & 7U;
  const bool has_long_displacement = mode == 2 || (mode == 0 && base == 5);
  return 1U + (has_sib ? 1U : 0U) + (mode == 1 ? 1U : 0U) + (has_long_displacement ? 4U : 0U);
}

/// Of a register, a constant or memory. A prefix must have been skipped.
inline bool is_push(Bytes instruction) {
  const auto opcode = instruction.read<uint8_t>(0);
  return (opcode & 0xf8U) == 0x50 || opcode == 0x68 || opcode == 0x6a ||
         (opcode == 0xff && (instruction.read<uint8_t>(1) & 0x38U) == 0x30);
}

} // namespace r2rscope

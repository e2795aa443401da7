// The few IL instructions that a MIBC is made of.
#pragma once

#include <cstdint>

namespace r2rscope::mibc_il {

constexpr uint8_t ldc_i4_m1 = 0x15;
constexpr uint8_t ldc_i4_0 = 0x16;
constexpr uint8_t ldc_i4_8 = 0x1e;
constexpr uint8_t ldc_i4_s = 0x1f;
constexpr uint8_t ldc_i4 = 0x20;
constexpr uint8_t ldc_i8 = 0x21;
constexpr uint8_t ldc_r4 = 0x22;
constexpr uint8_t ldc_r8 = 0x23;
constexpr uint8_t pop = 0x26;
constexpr uint8_t ret = 0x2a;
constexpr uint8_t ldstr = 0x72;
constexpr uint8_t ldtoken = 0xd0;

} // namespace r2rscope::mibc_il

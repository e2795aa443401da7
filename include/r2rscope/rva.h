#pragma once

#include <cstdint>

namespace r2rscope {

/// An address relative to where an image is loaded. It is not a file offset.
enum class Rva : uint32_t {};

constexpr uint32_t raw(Rva rva) { return static_cast<uint32_t>(rva); }
constexpr Rva operator+(Rva rva, uint32_t distance) { return Rva{raw(rva) + distance}; }
constexpr uint32_t operator-(Rva later, Rva earlier) { return raw(later) - raw(earlier); }

} // namespace r2rscope

// The least PE file that holds IL and metadata (ECMA-335 II.25), for tools to read. It has no stub to start it.
#pragma once

#include "formats/pe/pe_file.h"

#include <vector>

namespace r2rscope {

/// Where the first byte of the bodies will be.
constexpr Rva written_il_rva{0x2000 + sizeof(CliHeader)};

std::vector<uint8_t> encode_il_file(std::span<const uint8_t> bodies, std::span<const uint8_t> metadata);

} // namespace r2rscope

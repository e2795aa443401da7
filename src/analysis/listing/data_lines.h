#pragma once

// The lines of a listing that show bytes as data.

#include "analysis/listing/listing.h"
#include "arch/disassembler.h"
#include "base/bytes.h"

#include <string_view>

namespace r2rscope {

/// Adds a line for one value of 1, 2, 4 or 8 bytes. A floating-point one gets its value as a comment.
Line& add_value_line(Listing& listing, Rva rva, Bytes value, DataKind kind, Syntax syntax);

/// Adds the lines for a constant of any size.
void add_constant_lines(Listing& listing, Rva rva, Bytes constant, DataKind kind, Syntax syntax);

/// Adds a line for the start of data whose size nothing records.
void add_unsized_data_line(Listing& listing, Rva rva, Bytes rest, Syntax syntax);

/// Adds stored bytes in rows of hexadecimal, under a title.
void add_raw_lines(Listing& listing, std::string_view title, Bytes bytes);

} // namespace r2rscope

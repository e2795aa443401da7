#pragma once

// Debug info, as the runtime's debuginfostore.cpp stores it.

#include "base/names.h"
#include "base/readers.h"
#include "formats/r2r/version.h"

#include <r2rscope/debug_info.h>

#include <cstdint>
#include <vector>

namespace r2rscope {

NameTable bound_source_names();
/// `Prolog`, `Epilog` or `NoMapping`; empty for a real IL offset.
std::string_view special_bound_name(int32_t il);

/// Such as `VLT_STK`.
std::string_view location_kind_name(LocationKind kind);
/// The operands that a kind stores, in order: `r` for `reg`, `s` for `second_reg`, `b` for `base`, `o` for a stack
/// `offset`, and `n` for an `offset` that is a plain number.
std::string_view location_operands(LocationKind kind);

/// What a negative variable number stands for in this version.
std::string_view special_variable_name(int32_t number, const DebugFormat& format);
bool is_call_result(int32_t number, const DebugFormat& format);

/// The blob of a method, from the element that the debug info section has for its first runtime function.
Bytes find_debug_blob(ByteReader element);

/// Reads only the header.
size_t debug_info_size(Bytes blob, const DebugFormat& format);

/// The part that the runtime adds under DOTNET_RichDebugInfo. It holds addresses, so no image has it.
Bytes stored_inline_tree(Bytes blob, const DebugFormat& format);

/// Stack offsets are stored divided by `stack_offset_unit`, which is 4 on x86 and 1 elsewhere.
void decode_debug_info(Bytes blob, const DebugFormat& format, int32_t stack_offset_unit, DebugInfo& info);
/// Throws an Error if the format cannot hold a value, such as a stack offset that is no multiple of the unit.
std::vector<uint8_t> encode_debug_info(const DebugInfo& info, const DebugFormat& format, int32_t stack_offset_unit);

} // namespace r2rscope

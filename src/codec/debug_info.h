#pragma once

// A method's IL-to-native bounds and variable locations, as the runtime's debuginfostore.cpp stores them. The
// enumerations are those of its cordebuginfo.h.

#include "base/names.h"
#include "base/readers.h"
#include "format/version.h"

#include <cstdint>
#include <vector>

namespace r2rscope {

struct Bound {
  static constexpr int32_t no_mapping = -1;
  static constexpr int32_t prolog = -2;
  static constexpr int32_t epilog = -3;

  static constexpr uint32_t stack_empty = 0x02;
  static constexpr uint32_t call_instruction = 0x10;
  static constexpr uint32_t async = 0x20;

  uint32_t native = 0;
  int32_t il = 0;
  uint32_t source = 0;

  bool operator==(const Bound&) const = default;
};

NameTable bound_source_names();
/// `Prolog`, `Epilog` or `NoMapping`; empty for a real IL offset.
std::string_view special_bound_name(int32_t il);

enum class LocationKind : uint8_t {
  reg,
  reg_by_ref,
  reg_float,
  stack,
  stack_by_ref,
  reg_reg,
  reg_stack,
  stack_reg,
  stack_pair,
  x87_stack,
  fixed_vararg,
};

/// Such as `VLT_STK`.
std::string_view location_kind_name(LocationKind kind);
/// The operands that a kind stores, in order: `r` for `reg`, `s` for `second_reg`, `b` for `base`, `o` for a stack
/// `offset`, and `n` for an `offset` that is a plain number.
std::string_view location_operands(LocationKind kind);

/// Registers are as stored: Architecture::debug_register says which they are.
struct Location {
  LocationKind kind = LocationKind::reg;
  uint32_t reg = 0;
  uint32_t second_reg = 0;
  uint32_t base = 0;
  /// In bytes on every target.
  int32_t offset = 0;

  bool operator==(const Location&) const = default;
};

struct Variable {
  /// Arguments count from 0, `this` included, and locals follow. Negative numbers are special.
  int32_t number = 0;
  uint32_t start = 0;
  uint32_t end = 0;
  /// For the result of a call: the call's IL offset.
  uint32_t call_il = 0;
  Location location;

  bool operator==(const Variable&) const = default;
};

/// What a negative variable number stands for in this version.
std::string_view special_variable_name(int32_t number, const DebugFormat& format);
bool is_call_result(int32_t number, const DebugFormat& format);

struct DebugInfo {
  /// In stored order. Offsets of both kinds repeat, and IL offsets go backwards.
  std::vector<Bound> bounds;
  /// Ranges may be empty or overlap.
  std::vector<Variable> variables;
  /// Bytes in the blob.
  size_t size = 0;
  /// Zero bytes after the last bound. The compiler of .NET 10 writes 32 when a bound ends inside a pending byte.
  uint32_t bounds_padding = 0;
  /// Negative stack offsets were divided by their unit as unsigned numbers, as crossgen did up to .NET 5. Multiplying
  /// overflows back to the right offset.
  bool divides_unsigned = false;

  void clear();
  /// The size is not a value.
  bool operator==(const DebugInfo& other) const {
    return bounds == other.bounds && variables == other.variables && bounds_padding == other.bounds_padding &&
           divides_unsigned == other.divides_unsigned;
  }
};

/// The blob of a method, from the element that the debug info section has for its first runtime function.
Bytes find_debug_blob(ByteReader element);

/// Reads only the header.
size_t debug_info_size(Bytes blob, const DebugFormat& format);

/// Stack offsets are stored divided by `stack_offset_unit`, which is 4 on x86 and 1 elsewhere.
void decode_debug_info(Bytes blob, const DebugFormat& format, int32_t stack_offset_unit, DebugInfo& info);
/// Throws an Error if the format cannot hold a value, such as a stack offset that is no multiple of the unit.
std::vector<uint8_t> encode_debug_info(const DebugInfo& info, const DebugFormat& format, int32_t stack_offset_unit);

} // namespace r2rscope

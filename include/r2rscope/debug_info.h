#pragma once

// A method's IL-to-native bounds and variable locations. The enumerations are those of the runtime's cordebuginfo.h.

#include <cstddef>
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

/// Registers have the numbers that the format stores, which differ by target and version.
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

/// A variable that a runtime-async method keeps in its continuation object while it is suspended.
struct KeptVariable {
  /// As in Variable.
  int32_t number = 0;
  /// From the start of the object.
  uint32_t offset = 0;

  bool operator==(const KeptVariable&) const = default;
};

/// An `await` at which a runtime-async method can be suspended. Its index is the continuation's state.
struct SuspensionPoint {
  uint32_t native = 0;
  std::vector<KeptVariable> variables;

  bool operator==(const SuspensionPoint&) const = default;
};

struct DebugInfo {
  /// In stored order. Offsets of both kinds repeat, and IL offsets go backwards.
  std::vector<Bound> bounds;
  /// Ranges may be empty or overlap.
  std::vector<Variable> variables;
  /// From .NET 11 on.
  std::vector<SuspensionPoint> suspension_points;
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
    return bounds == other.bounds && variables == other.variables && suspension_points == other.suspension_points &&
           bounds_padding == other.bounds_padding && divides_unsigned == other.divides_unsigned;
  }
};

} // namespace r2rscope

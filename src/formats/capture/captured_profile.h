#pragma once

// The elements of the record that makes a capture a profile. Each index counts from 0 in the array that it names.

#include <compare>
#include <cstdint>

namespace r2rscope {

enum class TextId : uint32_t;

/// Stored as these numbers.
enum class SymbolKind : uint32_t { unknown, stub, runtime, gc, jit, native, kernel }; // NOLINT(performance-enum-size)

/// Code that is in no body.
struct CapturedSymbol {
  TextId name{};
  /// The name of its file, without the folder.
  TextId library{};
  SymbolKind kind{};
};

struct CapturedThread {
  /// 0 for several threads of one name.
  uint32_t id = 0;
  TextId name{};
};

/// An offset in a body, or else a symbol.
struct CapturedPlace {
  /// Counted from 1; 0 for a symbol.
  uint32_t body = 0;
  uint32_t native = 0;
  uint32_t symbol = 0;

  friend auto operator<=>(const CapturedPlace&, const CapturedPlace&) = default;
};

/// Stacks share the frames that they start with.
struct CapturedFrame {
  static constexpr uint32_t none = UINT32_MAX;

  /// An earlier frame.
  uint32_t caller = none;
  uint32_t place = 0;
};

struct CapturedStack {
  /// The innermost.
  uint32_t frame = 0;
  uint32_t thread = 0;
  uint32_t samples = 0;
};

} // namespace r2rscope

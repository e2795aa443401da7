#pragma once

// Where a process was each time that a profile looked. Every index is in range.

#include "base/text.h"
#include "formats/capture/captured_profile.h"
#include "model/method.h"

#include <map>
#include <span>
#include <string_view>
#include <vector>

namespace r2rscope {

/// Prints as `12.3%`.
struct Share {
  uint64_t part = 0;
  uint64_t whole = 0;
};

Text& operator<<(Text& out, Share share);

/// The samples in which one body was running, and not something that it had called.
struct BodySamples {
  uint64_t total = 0;
  /// Of the whole profile.
  uint64_t of_all = 0;
  std::map<uint32_t, uint64_t> by_offset;

  uint64_t between(uint32_t start, uint32_t end) const;
};

struct Samples {
  /// No text here is escaped.
  struct Symbol {
    std::string_view name;
    std::string_view library;
    SymbolKind kind = SymbolKind::unknown;
  };

  struct Thread {
    /// 0 for several threads of one name.
    uint32_t id = 0;
    std::string_view name;
  };

  struct Place {
    /// Null for a symbol.
    const Method* body = nullptr;
    /// In a caller, it is within the call instruction.
    uint32_t native = 0;
    uint32_t symbol = 0;
  };

  uint64_t total = 0;
  uint64_t lost = 0;
  /// Samples in each second that a thread ran. Never 0.
  uint32_t frequency = 1;
  /// By the clock on the wall.
  uint64_t milliseconds = 0;
  std::string_view event;
  /// Otherwise time in the kernel was not sampled.
  bool has_kernel = false;

  std::vector<Symbol> symbols;
  std::vector<Thread> threads;
  std::vector<Place> places;
  std::vector<CapturedFrame> frames;
  std::vector<CapturedStack> stacks;
  /// By Method::function.
  std::map<uint32_t, BodySamples> bodies;

  /// Null if it has none.
  const BodySamples* of(const Method& body) const;
  uint64_t milliseconds_of(uint64_t samples) const { return ((samples * 1000) + (frequency / 2)) / frequency; }
};

} // namespace r2rscope

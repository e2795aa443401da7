#pragma once

// A count for each distinct stack of each thread, which is all that is kept of samples.

#include "formats/capture/capture.h"

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace r2rscope {

class StackCounts {
public:
  /// These two give the number of a place. Bodies have the caller's own numbers, from 1.
  uint32_t place_in(uint32_t body, uint32_t native);
  uint32_t place_of(std::string_view symbol, std::string_view library, SymbolKind kind);

  void name_thread(uint32_t id, std::string_view name);
  /// It has its parent's name until it takes another.
  void start_thread(uint32_t id, uint32_t parent);
  void end_thread(uint32_t id) { running_.erase(id); }

  /// The innermost place comes first.
  void add(uint32_t thread, std::span<const uint32_t> places);

  /// Fills in the arrays of `profile`, and writes it. `stored_bodies` has the file's number for each of the caller's.
  void write(CapturedProfile profile, std::span<const uint32_t> stored_bodies, CaptureWriter& writer) const;

private:
  using Symbol = std::tuple<std::string, std::string, SymbolKind>;
  using Thread = std::pair<uint32_t, std::string>;

  uint32_t number_of_thread(uint32_t id);

  // Each gives its keys numbers in the order that they came.
  std::map<Symbol, uint32_t> symbols_;
  std::map<Thread, uint32_t> threads_;
  std::map<CapturedPlace, uint32_t> places_;
  /// By caller and place.
  std::unordered_map<uint64_t, uint32_t> frames_;

  /// By innermost frame and thread.
  std::unordered_map<uint64_t, uint64_t> counts_;
  /// Their names, by id.
  std::unordered_map<uint32_t, std::string> running_;
};

} // namespace r2rscope

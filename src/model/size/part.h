#pragma once

// The kinds of bytes that a file is made of.

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string_view>

namespace r2rscope {

enum class Part : uint8_t {
  headers,
  il,
  metadata,
  fields,
  resources,
  code,
  constants,
  thunks,
  unwind,
  gc,
  debug,
  exceptions,
  imports,
  lookup,
  inlining,
  profile,
  relocations,
  symbols,
  signature,
  host,
  compressed,
  other,
  padding,
  unattributed,
};

constexpr size_t part_count = static_cast<size_t>(Part::unattributed) + 1;

constexpr auto all_parts = [] {
  std::array<Part, part_count> parts{};
  for (size_t index = 0; index < part_count; ++index) {
    parts.at(index) = static_cast<Part>(index);
  }
  return parts;
}();

/// Its stable name, as it appears in JSON.
std::string_view part_name(Part part);
std::string_view part_description(Part part);

struct PartSizes {
  std::array<uint64_t, part_count> bytes{};

  uint64_t& operator[](Part part) { return bytes[static_cast<size_t>(part)]; }
  uint64_t operator[](Part part) const { return bytes[static_cast<size_t>(part)]; }
  uint64_t total() const { return std::accumulate(bytes.begin(), bytes.end(), uint64_t{0}); }

  PartSizes& operator+=(const PartSizes& more) {
    for (const Part part : all_parts) {
      (*this)[part] += more[part];
    }
    return *this;
  }
};

/// What the one at `index` gets of bytes that `count` share. The odd bytes are spread evenly, so that neighbours
/// together get their due, and the shares add up exactly.
constexpr uint64_t share_of(uint64_t bytes, uint64_t index, uint64_t count) {
  const uint64_t odd = bytes % count;
  return (bytes / count) + (odd * (index + 1) / count) - (odd * index / count);
}

} // namespace r2rscope

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace r2rscope {

/// Those from `gc_size` to `variables` need tables that comparing code does not. Only profiles have `time`.
/// The rest need values to be followed, and are measured only if one is asked for.
enum class Metric : uint8_t {
  size,
  prolog_size,
  instructions,
  gc_size,
  debug_size,
  bounds,
  variables,
  time,
  allocations,
  boxes,
  bounds_checks,
  indirect_calls
};

struct MetricNames {
  /// As `--metric` takes it.
  std::string_view option;
  /// In JSON, and after `base_` and `new_`.
  std::string_view key;
  std::string_view label;
  /// What a number of it counts.
  std::string_view unit;
};

inline constexpr auto metric_names = std::to_array<MetricNames>({
    {"size", "size", "Code size", "bytes"},
    {"prolog-size", "prolog_size", "Prolog size", "bytes"},
    {"instructions", "instructions", "Instructions", "instructions"},
    {"gc-size", "gc_size", "GC info size", "bytes"},
    {"debug-size", "debug_size", "Debug info size", "bytes"},
    {"bounds", "bounds", "Bounds", "bounds"},
    {"variables", "variables", "Variable ranges", "ranges"},
    {"time", "time", "Time", "ms"},
    {"allocations", "allocations", "Allocations", "allocations"},
    {"boxes", "boxes", "Boxes", "boxes"},
    {"bounds-checks", "bounds_checks", "Bounds checks", "checks"},
    {"indirect-calls", "indirect_calls", "Indirect calls", "calls"},
});

inline const MetricNames& names_of(Metric metric) { return metric_names.at(static_cast<size_t>(metric)); }

/// A number for each metric.
template <class Number> struct Measures {
  std::array<Number, metric_names.size()> values{};

  Number operator[](Metric metric) const { return values[static_cast<size_t>(metric)]; }
  Number& operator[](Metric metric) { return values[static_cast<size_t>(metric)]; }

  template <class Other> Measures& operator+=(const Measures<Other>& other) {
    for (size_t index = 0; index < values.size(); ++index) {
      values[index] += other.values[index];
    }
    return *this;
  }
};

/// One number, on both sides.
struct Growth {
  int64_t before = 0;
  int64_t after = 0;

  int64_t delta() const { return after - before; }
};

} // namespace r2rscope

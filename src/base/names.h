#pragma once

// Tables that give names to the numbers of a format. A number that a table lacks is shown as a number.

#include "base/text.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace r2rscope {

struct NamedValue {
  uint32_t value = 0;
  std::string_view name;
};

using NameTable = std::span<const NamedValue>;

/// Empty if the table lacks the value.
constexpr std::string_view find_name(NameTable table, uint32_t value) {
  for (const NamedValue& entry : table) {
    if (entry.value == value) {
      return entry.name;
    }
  }
  return {};
}

/// One value of an enumeration.
struct Named {
  NameTable table;
  uint32_t value = 0;
};

/// A set of flags, separated by spaces.
struct NamedFlags {
  NameTable table;
  uint32_t value = 0;
};

inline Text& operator<<(Text& out, Named named) {
  const std::string_view name = find_name(named.table, named.value);
  return name.empty() ? out << Hex{named.value} : out << name;
}

/// Calls `visit` with a Named for each flag that is set.
template <class Visit> void for_each_flag(NamedFlags flags, const Visit& visit) {
  for (uint32_t rest = flags.value; rest != 0; rest &= rest - 1) {
    visit(Named{flags.table, rest & (0 - rest)});
  }
}

inline Text& operator<<(Text& out, NamedFlags flags) {
  Separator space(" ");
  for_each_flag(flags, [&](Named flag) { out << space << flag; });
  return out;
}

} // namespace r2rscope

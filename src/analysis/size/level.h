#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// A way to group bytes.
enum class Level : uint8_t {
  part,
  file,
  assembly,
  /// This and the rest group only the bytes of methods.
  name_space,
  type,
  method,
  /// A generic method if the method has type parameters of its own, and otherwise its generic type.
  generic,
  /// It always follows `generic`.
  instance,
  /// A method as it was written, with all its instances, stubs and tiers.
  definition,
};

std::string_view level_name(Level level);

/// From lists as people type them: `namespace,type`, `Namespaces / Types`. Throws for a word that is no level.
std::vector<Level> parse_levels(std::span<const std::string> lists);

} // namespace r2rscope

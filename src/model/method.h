#pragma once

#include "base/address_map.h"
#include "formats/metadata/signature.h"

#include <cstdint>
#include <string_view>

namespace r2rscope {

struct Method {
  /// Its first runtime function.
  uint32_t function = 0;
  ModuleIndex module{};
  Token token{};
  /// Where its signature lies, if it is in the table of instances.
  Rva signature{};
  /// Where its fixup list lies, if it has one.
  Rva fixups{};
  /// It is not the method named, but the stub that resumes that method after an await.
  bool is_resumption_stub = false;
  /// Its signature says that it unboxes or instantiates, or that it is the method's async variant.
  bool is_stub = false;
  bool is_async_variant = false;

  bool operator==(const Method&) const = default;
};

enum class TierKind : uint8_t {
  precompiled,
  /// The JIT's last word on the method.
  optimized,
  /// Made in a hurry, to be replaced if the method turns out to be hot.
  quick,
  /// Counts its branches and calls for a later compilation.
  instrumented,
  /// Takes over a frame that another body built, in the middle of a loop.
  on_stack_replacement,
};

/// One of the times that the JIT compiled a method.
struct Compilation {
  /// Such as `Tier1`. Not escaped.
  std::string_view tier;
  TierKind kind = TierKind::precompiled;
  /// Where the code was in the process.
  uint64_t address = 0;
  /// The same for all the bodies of one method.
  uint32_t method = 0;
  /// Higher for a body that was compiled later.
  uint32_t sequence = 0;
};

} // namespace r2rscope

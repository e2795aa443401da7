#pragma once

// The sections of a WebAssembly module (the core specification's "Binary Format").

#include "base/bytes.h"

#include <string>
#include <vector>

namespace r2rscope {

enum class WasmSectionId : uint8_t { custom = 0, types = 1, exports = 7, code = 10, data = 11 };

class WasmModule {
public:
  struct Section {
    WasmSectionId id{};
    /// With its id and its size.
    Bytes whole;
    Bytes contents;
  };

  static bool has_signature(Bytes file);

  /// Reads only where the sections lie.
  explicit WasmModule(Bytes file);

  const std::vector<Section>& sections() const { return sections_; }
  /// Empty if there is no such section.
  Bytes section(WasmSectionId id) const;
  /// Those that it defines, each from its size on.
  std::vector<Bytes> functions() const;
  /// As in `(i32, i32) -> i64`, up to the first type that is no plain function's.
  std::vector<std::string> signatures() const;

private:
  std::vector<Section> sections_;
};

/// `i32`, or a number for one that we do not know.
struct WasmValueType {
  uint8_t code = 0;
};

Text& operator<<(Text& out, WasmValueType type);

} // namespace r2rscope

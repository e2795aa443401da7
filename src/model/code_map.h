#pragma once

// Which named stretch of code holds an address. Padding and data belong to none.

#include "base/diagnostics.h"
#include "model/code_positions.h"
#include "model/code_source.h"
#include "model/frames.h"
#include "model/method_reader.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

enum class StretchKind : uint8_t {
  method,
  funclet,
  cold,
  thunk,
  /// A runtime function that no method owns.
  function,
};

std::string_view stretch_kind_name(StretchKind kind);

struct Stretch {
  RvaRange code;
  StretchKind kind = StretchKind::method;
  /// Escaped: `Demo.Flow.Run(int)`, `Demo.Flow.Run(int) [catch EH#1]`, `Demo.Flow.Run(int) [cold]`, `thunk to X`.
  std::string name;
  /// The first of the methods that share the code. Null for a thunk, and for a function that no method owns.
  const Method* method = nullptr;
  /// From the method's start, as Function::offset counts.
  uint32_t offset = 0;
  /// The whole method's; empty if there is no method, or they were not asked for.
  std::span<const CodePosition> positions;
  /// Goes with the positions. Null unless the places of inlinees are known.
  const InlineTree* inlines = nullptr;
  /// For the MoveNext of an async or iterator method, with a PDB: the method that the user wrote.
  Token written_method{};
};

/// What runs at an address: the stretch's own method, and those that were inlined into it there.
struct Frames {
  const CodePosition* position = nullptr;
  /// The innermost first.
  std::vector<InlinedFrame> inlined;
};

/// Of a stretch that has positions.
Frames frames_at(const Stretch& stretch, Rva rva);

/// What a body must be read with for its stretches. Positions need the debug info.
constexpr MethodParts stretch_parts(bool with_positions) {
  return {.debug = with_positions,
          .gc = false,
          .fixups = false,
          .name = MethodStyle::reference,
          .unwind = false,
          .variable_names = false};
}

/// The stretches of one method, in order and without positions.
void add_stretches(const Method& method, const MethodBody& body, std::vector<Stretch>& stretches);

/// For a runtime function that no method owns.
Stretch unowned_stretch(const CodeSource& image, uint32_t function);

/// Reads each method the first time that it is needed, and keeps the result. Not shared between threads.
class CodeMap {
public:
  enum class Detail : uint8_t { names, positions };

  CodeMap(const CodeSource& image, Detail detail);

  /// Null if the address is not in code. Stretches last as long as the map.
  const Stretch* find(Rva rva, Diagnostics& diagnostics);
  /// By address.
  std::vector<const Stretch*> all(Diagnostics& diagnostics);
  /// By address.
  std::span<const Stretch> thunks(Diagnostics& diagnostics);

private:
  struct Owner {
    std::vector<Stretch> stretches;
    std::vector<CodePosition> positions;
    std::unique_ptr<const InlineTree> inlines;
  };

  const Stretch* of_function(uint32_t index, Diagnostics& diagnostics);
  void read_method(const Method& method, Diagnostics& diagnostics);

  const CodeSource& image_;
  Detail detail_;
  MethodReader reader_;

  std::vector<std::unique_ptr<Owner>> owners_;
  /// By runtime function.
  std::vector<const Stretch*> stretches_;
  std::vector<bool> visited_;
  std::optional<std::vector<Stretch>> thunks_;
};

} // namespace r2rscope

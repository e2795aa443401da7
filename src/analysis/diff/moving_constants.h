#pragma once

// Constants that differ between two compilations of the same method.

#include "analysis/listing/listing.h"
#include "model/code_source.h"

#include <cstddef>
#include <map>
#include <string>

namespace r2rscope {

struct MovingConstant {
  /// The number, in the listing's text.
  TextSpan span;
  /// What is compared and shown in its place.
  std::string substitute;
  /// As ComparableName has them, if the substitute is a string.
  uint64_t wording = 0;
  uint32_t contents = 0;
  /// False for the token of a string that is not at hand.
  bool is_checked = true;
};

/// By the index of the line that holds each.
using MovingConstants = std::map<size_t, MovingConstant>;

/// Code that throws loads a string by passing its token to a helper, whose call is the line `call`. The string stands
/// for the token; a capture has no strings, and there `#token` does.
void find_string_token(const Listing& listing, const Disassembler& code, size_t call, const CodeSource& image,
                       MovingConstants& found);

/// The JIT guards a stack buffer with a number that is drawn for each process. `call` is the line that ends the
/// process if it was overwritten.
void find_stack_cookie(const Listing& listing, const Disassembler& code, size_t call, MovingConstants& found);

} // namespace r2rscope

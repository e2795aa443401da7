#pragma once

// Positions as a checked JIT prints them: `INL02 @ 0x000[E-] <- INLRT @ 0x00C[E-]`.

#include "analysis/listing/listing.h"
#include "model/method_body.h"

#include <cstdint>
#include <optional>

namespace r2rscope {

/// Prints as `INLRT` for 0, and otherwise as `INL02`.
struct InlineLabel {
  uint32_t context = 0;
};

Text& operator<<(Text& out, InlineLabel label);

/// A position, then each statement that it was inlined into. The body needs no inline tree for context 0.
void print_inline_chain(Text& out, const MethodBody& body, const InlineBound& position);

/// The IL offset at the chain's end, in the method that was compiled. None if a link could not be established.
std::optional<uint32_t> outermost_il(const MethodBody& body, InlineBound position);

/// A line for each inlinee, indented by depth, with the statement that it was inlined into.
void note_inline_tree(Listing& listing, const MethodBody& body, bool with_lines);

} // namespace r2rscope

#include "analysis/listing/inline_chains.h"

namespace r2rscope {
namespace {

constexpr std::string_view not_established = "???";

void print_jit_position(Text& out, const InlineBound& position) {
  const Bound& bound = position.bound;
  out << InlineLabel{position.context} << " @ ";
  if (bound.il < 0) {
    out << not_established;
  } else {
    out << "0x" << HexDigits{static_cast<uint32_t>(bound.il), 3, true} << '['
        << ((bound.source & Bound::stack_empty) != 0 ? 'E' : '-')
        << ((bound.source & Bound::call_instruction) != 0 ? 'C' : '-') << ']';
  }
}

/// The statement that a context other than the first was inlined into.
std::optional<InlineBound> inlined_into(const MethodBody& body, uint32_t context) {
  const InlineContext& inlinee = body.inlines[context];
  return inlinee.parent ? std::optional(InlineBound{inlinee.statement, *inlinee.parent}) : std::nullopt;
}

} // namespace

Text& operator<<(Text& out, InlineLabel label) {
  return label.context == 0 ? out << "INLRT" : out << (label.context < 10 ? "INL0" : "INL") << label.context;
}

void print_inline_chain(Text& out, const MethodBody& body, const InlineBound& position) {
  print_jit_position(out, position);
  for (uint32_t context = position.context; context != 0;) {
    const std::optional<InlineBound> outer = inlined_into(body, context);
    out << " <- ";
    if (!outer) {
      out << not_established;
      return;
    }
    print_jit_position(out, *outer);
    context = outer->context;
  }
}

std::optional<uint32_t> outermost_il(const MethodBody& body, InlineBound position) {
  while (position.context != 0) {
    position = inlined_into(body, position.context).value_or(InlineBound{{.il = Bound::no_mapping}});
  }
  return position.bound.il >= 0 ? std::optional(static_cast<uint32_t>(position.bound.il)) : std::nullopt;
}

void note_inline_tree(Listing& listing, const MethodBody& body, bool with_lines) {
  Text& text = listing.text;
  for (uint32_t context = 1; context < body.inlines.size(); ++context) {
    listing.check_size();
    const size_t start = text.size();
    text.spaces(size_t{body.inlines[context].depth - 1} * 2);
    text << InlineLabel{context} << ' ';
    listing.append_name(body.texts, body.ordinals, body.inlines[context].name);
    text << " <- ";
    if (const std::optional<InlineBound> outer = inlined_into(body, context)) {
      print_jit_position(text, *outer);
      const int32_t call = body.inlines[context].call_il;
      if (const SequencePoint* point = with_lines && call >= 0
                                           ? body.inlines[outer->context].source.point_at(static_cast<uint32_t>(call))
                                           : nullptr) {
        text << "  " << FileAndLine{*point};
      }
    } else {
      text << not_established;
    }
    listing.add_note(LineKind::inlinee, start);
  }
}

} // namespace r2rscope

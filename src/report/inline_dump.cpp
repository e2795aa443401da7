#include "report/inline_dump.h"

#include "analysis/listing/inline_chains.h"
#include "report/keys.h"
#include "report/source_dump.h"

namespace r2rscope {
namespace {

void describe_il(Sink& sink, const Key& key, int32_t il) {
  sink.described(key, il, il < 0 ? "???" : concat(Hex{static_cast<uint32_t>(il), 4}));
}

void dump_inline_tree(Sink& sink, const MethodBody& body) {
  static constexpr Key inlines_key{"inlines", "Inline Tree"};
  static constexpr Key label_key{"index", ""};
  static constexpr Key parent_key{"parent", "Parent"};
  static constexpr Key call_key{"call_il", "Call IL Offset"};
  static constexpr Key statement_key{"statement_il", "Statement IL Offset"};
  const Sink::Scope list = sink.list(inlines_key);
  for (uint32_t index = 0; index < body.inlines.size(); ++index) {
    const InlineContext& context = body.inlines[index];
    const Sink::Scope line = sink.item(Layout::line);
    sink.described(label_key, index, concat(InlineLabel{index}));
    if (index > 0) {
      context.parent ? sink.described(parent_key, *context.parent, concat(InlineLabel{*context.parent}))
                     : sink.described(parent_key, -1, "???");
      describe_il(sink, call_key, context.call_il);
      describe_il(sink, statement_key, context.statement.il);
    }
    sink.text(key::token, context.method.token);
    sink.string(key::title, body.texts.view(context.name));
  }
}

} // namespace

void dump_inlines(Sink& sink, const MethodBody& body, bool with_lines) {
  static constexpr Key mappings_key{"mappings", "IP Mappings"};
  static constexpr Key native_key{"native", "Native Offset", Style::hex};
  static constexpr Key context_key{"inline", "", Style::hidden};
  static constexpr Key il_key{"il", "", Style::hidden};
  static constexpr Key source_key{"source", "", Style::hidden};
  static constexpr Key chain_key{"chain", ""};
  dump_inline_tree(sink, body);
  const Sink::Scope list = sink.list(mappings_key);
  for (const InlineBound& position : body.inline_bounds) {
    const Bound& bound = position.bound;
    const Sink::Scope line = sink.item(Layout::line);
    sink.number(native_key, bound.native);
    sink.number(context_key, position.context);
    sink.number(il_key, bound.il);
    sink.number(source_key, bound.source);
    sink.printed(chain_key, [&](Text& out) { print_inline_chain(out, body, position); });
    if (const SequencePoint* point = with_lines ? body.point_at(position) : nullptr) {
      describe_point(sink, *point);
    }
  }
}

} // namespace r2rscope

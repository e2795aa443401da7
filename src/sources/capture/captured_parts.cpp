// The parts of MethodReader that only a capture has.

#include "base/escape.h"
#include "base/limits.h"
#include "model/method_reader.h"
#include "sources/capture/captured_code.h"

namespace r2rscope {

TextSpan MethodReader::keep_text(TextId id) {
  check_texts();
  const size_t start = body_.texts.size();
  return (body_.texts << Escaped{image_.capture()->records().text(id)}).since(start);
}

void MethodReader::read_captured_source(const CapturedMethod& method, MethodSource& source) const {
  image_.originals().read_source(image_.capture()->definition(method), source);
  if (source.pdb == nullptr) {
    image_.capture()->read_source(method, source);
  }
}

/// False if the method's assembly could not be read when it was captured.
bool MethodReader::read_captured_arguments(const Method& method) {
  const CapturedMethod& stored = image_.capture()->method(method);
  for (size_t index = 0; index < stored.arguments.size(); ++index) {
    body_.argument_names.push_back(keep_text(stored.arguments[index]));
  }
  return stored.module != 0;
}

void MethodReader::read_inlines() {
  const CapturedCode& capture = *image_.capture();
  const auto il_offset = [](uint32_t stored) {
    return stored > INT32_MAX ? Bound::no_mapping : static_cast<int32_t>(stored);
  };
  size_t source_entries = 0;
  for (size_t index = 0; index < captured_->inlines.size(); ++index) {
    const CapturedInline stored = captured_->inlines[index];
    if (stored.parent >= index && stored.parent != CapturedInline::unknown) {
      captured_->inlines.bytes.fail(index * sizeof stored, "has an inlinee that comes before its parent");
    }
    const CapturedMethod& method = capture.records().method(stored.method);
    InlineContext& context = body_.inlines.emplace_back();
    context.method = capture.definition(method);
    context.name = keep_text(method.reference);
    context.parent = stored.parent < index ? std::optional(stored.parent) : std::nullopt;
    context.depth = index == 0 ? 0 : body_.inlines[context.parent.value_or(0)].depth + 1;
    if (context.depth > limits::inline_depth) {
      fail(Problem::limit, "its inlinees are nested past the limit of ", limits::inline_depth);
    }
    context.call_il = il_offset(stored.call);
    context.statement = {0, il_offset(stored.statement), stored.statement_flags};
    read_captured_source(method, context.source);
    source_entries += context.source.points.size() + context.source.locals.size();
    if (source_entries > limits::inlined_source_entries) {
      fail(Problem::limit, "its inlinees have more than the limit of ", limits::inlined_source_entries, " lines");
    }
  }
  for (size_t index = 0; index < captured_->mappings.size(); ++index) {
    const CapturedMapping stored = captured_->mappings[index];
    if (stored.context >= body_.inlines.size() ||
        (index > 0 && stored.native < body_.inline_bounds.back().bound.native)) {
      captured_->mappings.bytes.fail(index * sizeof stored, "has a mapping that is out of order or in no inlinee");
    }
    body_.inline_bounds.push_back({{stored.native, il_offset(stored.il), stored.flags}, stored.context});
  }
}

void MethodReader::read_target_names() {
  for (size_t index = 0; index < captured_->targets.size(); ++index) {
    const CapturedTarget stored = captured_->targets[index];
    if (index > 0 && stored.native <= body_.target_names.back().native) {
      captured_->targets.bytes.fail(index * sizeof stored, "has a name out of order");
    }
    body_.target_names.push_back({stored.native, keep_text(stored.name)});
  }
}

} // namespace r2rscope

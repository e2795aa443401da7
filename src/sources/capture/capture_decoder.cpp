#include "sources/capture/capture_decoder.h"

#include "base/escape.h"
#include "base/limits.h"
#include "model/name_reader.h"
#include "model/notations.h"
#include <algorithm>

#include <unordered_map>

namespace r2rscope {
namespace {

/// Of a helper, a capture has nothing but the JIT's name.
ReferenceKind kind_of_target(const Name& name, ReferentKind stored) {
  if (stored != ReferentKind::method) {
    const bool is_known = stored == ReferentKind::identified || stored == ReferentKind::string;
    return is_known ? ReferenceKind::runtime_data : ReferenceKind::unidentified;
  }
  if (name.view() == "CORINFO_HELP_STRCNS") {
    return ReferenceKind::string_helper;
  }
  if (name.view() == "CORINFO_HELP_FAIL_FAST") {
    return ReferenceKind::overrun_helper;
  }
  return name.owner.size > 0 ? ReferenceKind::method : ReferenceKind::other;
}

class CaptureDecoder final : public BodyDecoder {
public:
  explicit CaptureDecoder(const CapturedCode& capture) : capture_(capture) {}

  void read_name(Name& name, const Method& method, MethodStyle style, NameDetail /*detail*/,
                 MemberReference& /*instance*/, TypeStore& /*types*/) override {
    const CapturedMethod& stored = capture_.method(method);
    parse_name(capture_.records().text(style == MethodStyle::declaration ? stored.declaration : stored.reference),
               name);
  }

  void read_definition(Name& name, const Method& method) override {
    const CapturedMethod& stored = capture_.method(method);
    parse_name(capture_.records().text(stored.definition != TextId{} ? stored.definition : stored.declaration), name);
  }

  void start(const MethodBody& body) override { stored_ = &capture_.body(body.method); }

  Bytes unwind_record(const MethodBody& body) const override {
    return stored_->unwind.as("unwind info").from(stored_->functions[body.functions.size() - 1].unwind);
  }

  Bytes gc_blob(const MethodBody& /*body*/) const override { return stored_->gc.as("GC info"); }

  std::optional<Bytes> debug_blob(const MethodBody& /*body*/) const override {
    return stored_->debug.empty() ? std::nullopt : std::optional(stored_->debug.as("debug info"));
  }

  Bytes exception_clauses(const MethodBody& /*body*/) const override { return stored_->clauses.bytes; }

  void print_caught_type(MethodBody& body, const ExceptionClause& /*clause*/, Diagnostics& /*diagnostics*/) override {
    keep_name(body, stored_->caught_types[body.clauses.size()]);
  }

  void read_source(MethodBody& body) const override { capture_.read_source(capture_.method(body.method), body.source); }

  bool read_argument_names(MethodBody& body) const override {
    const CapturedMethod& method = capture_.method(body.method);
    for (size_t index = 0; index < method.arguments.size(); ++index) {
      body.argument_names.push_back(keep_text(body, method.arguments[index]));
    }
    // Otherwise its assembly could not be read when it was captured.
    return method.module != 0;
  }

  void read_target_names(MethodBody& body) override;
  void read_inlines(MethodBody& body) const override;

private:
  TextSpan keep_text(MethodBody& body, TextId id) const { return body.keep(Escaped{capture_.records().text(id)}); }

  TextSpan keep_name(MethodBody& body, TextId id) const {
    const TextSpan kept = keep_text(body, id);
    body.ordinals.find_in(body.texts.view(kept), kept.offset);
    return kept;
  }

  const Name& target_name(TextId id, ReferentKind kind);

  const CapturedCode& capture_;
  const CapturedBody* stored_ = nullptr;
  /// Most targets are those of many instructions.
  std::unordered_map<TextId, Name> target_names_;
  size_t target_bytes_ = 0;
};

void CaptureDecoder::read_inlines(MethodBody& body) const {
  const auto il_offset = [](uint32_t stored) {
    return stored > INT32_MAX ? Bound::no_mapping : static_cast<int32_t>(stored);
  };
  size_t source_entries = 0;
  for (size_t index = 0; index < stored_->inlines.size(); ++index) {
    const CapturedInline stored = stored_->inlines[index];
    if (stored.parent >= index && stored.parent != CapturedInline::unknown) {
      stored_->inlines.bytes.fail(index * sizeof stored, "has an inlinee that comes before its parent");
    }
    const CapturedMethod& method = capture_.records().method(stored.method);
    InlineContext& context = body.inlines.emplace_back();
    context.method = definition_of(method, capture_.records());
    context.name = keep_name(body, method.reference);
    context.parent = stored.parent < index ? std::optional(stored.parent) : std::nullopt;
    context.depth = index == 0 ? 0 : body.inlines[context.parent.value_or(0)].depth + 1;
    if (context.depth > limits::inline_depth) {
      fail(Problem::limit, "its inlinees are nested past the limit of ", limits::inline_depth);
    }
    context.call_il = il_offset(stored.call);
    context.statement = {0, il_offset(stored.statement), stored.statement_flags};
    capture_.read_source(method, context.source);
    source_entries += context.source.points.size() + context.source.locals.size();
    if (source_entries > limits::inlined_source_entries) {
      fail(Problem::limit, "its inlinees have more than the limit of ", limits::inlined_source_entries, " lines");
    }
  }
  for (size_t index = 0; index < stored_->mappings.size(); ++index) {
    const CapturedMapping stored = stored_->mappings[index];
    if (stored.context >= body.inlines.size() ||
        (index > 0 && stored.native < body.inline_bounds.back().bound.native)) {
      stored_->mappings.bytes.fail(index * sizeof stored, "has a mapping that is out of order or in no inlinee");
    }
    body.inline_bounds.push_back({{stored.native, il_offset(stored.il), stored.flags}, stored.context});
  }
}

const Name& CaptureDecoder::target_name(TextId id, ReferentKind kind) {
  if (const auto known = target_names_.find(id); known != target_names_.end()) {
    return known->second;
  }
  Name stored;
  if (kind == ReferentKind::method) {
    parse_name(capture_.records().text(id), stored);
    stored = respelled(std::move(stored));
  } else {
    stored.text << Escaped{capture_.records().text(id)};
    stored.ordinals.find_in(kind == ReferentKind::string ? "" : stored.view(), 0);
  }
  const Name& name = target_names_.emplace(id, std::move(stored)).first->second;
  target_bytes_ += name.text.size();
  return name;
}

void CaptureDecoder::read_target_names(MethodBody& body) {
  if (target_bytes_ > limits::method_texts) {
    target_names_.clear();
    target_bytes_ = 0;
  }
  size_t bytes = 0;
  const auto add = [&](const CapturedReferent& stored, bool is_first, const Bytes& array) {
    if (!is_first && stored.native <= body.target_names.back().native) {
      array.fail(0, "has a name out of order");
    }
    const Name& name = target_name(stored.name, stored.kind);
    body.check_texts(bytes += name.text.size());
    body.target_names.push_back({stored.native, &name, kind_of_target(name, stored.kind)});
  };
  for (size_t index = 0; index < stored_->targets.size(); ++index) {
    const CapturedTarget stored = stored_->targets[index];
    add({stored.native, stored.name, ReferentKind::method}, index == 0, stored_->targets.bytes);
  }
  for (size_t index = 0; index < stored_->referents.size(); ++index) {
    add(stored_->referents[index], index == 0, stored_->referents.bytes);
  }
  std::ranges::stable_sort(body.target_names, {}, &TargetName::native);
}

} // namespace

std::unique_ptr<BodyDecoder> make_capture_decoder(const CapturedCode& capture) {
  return std::make_unique<CaptureDecoder>(capture);
}

} // namespace r2rscope

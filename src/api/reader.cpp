#include "analysis/listing/lister.h"
#include "analysis/listing/listing_parts.h"
#include "api/image_state.h"
#include "output/text_listing.h"

#include <algorithm>

namespace r2rscope::api {
namespace {

r2rscope::ListingOptions full_options(const ListingOptions& chosen) {
  return {.disassembler = {.syntax = chosen.att_syntax ? Syntax::att : Syntax::intel},
          .il = chosen.il,
          .source = chosen.source};
}

void copy_tables(const MethodBody& body, Tables& tables) {
  tables.functions.clear();
  for (const r2rscope::Function& each : body.functions) {
    tables.functions.push_back({function_kind_name(each.kind), each.rva, each.offset, each.code.span(), each.unwind});
  }
  tables.clauses = body.clauses;
  tables.debug = body.debug;
  tables.variable_names.resize(body.debug.variables.size());
  for (size_t index = 0; index < tables.variable_names.size(); ++index) {
    tables.variable_names[index] = body.texts.view(body.variable_names[index]);
  }
  tables.gc = body.gc;
  tables.debug_bytes = body.debug_bytes.span();
  tables.gc_bytes = body.gc_bytes.span();
}

} // namespace

struct Reader::State {
  State(Image opened, const ListingOptions& options)
      : owner(std::move(opened)), image(*owner.state_->image), reader(image), lister(image, full_options(options)) {}

  /// The limit on a pass's work is for images that expand. How often a program asks is its own affair.
  const r2rscope::Method& start(const Method& method) {
    const std::span<const r2rscope::Method> all = image.methods().all();
    if (method.image != &image || method.index >= all.size()) {
      fail(Problem::usage, method.name, " is a method of another image");
    }
    reader.forget_work();
    lister.forget_work();
    return all[method.index];
  }

  Image owner;
  const CodeSource& image;
  MethodReader reader;
  Lister lister;
  Diagnostics diagnostics;
  Tables tables;
  std::vector<Instruction> instructions;
  std::vector<Note> notes;
  Text text;
};

Reader::Reader(const Image& image, const ListingOptions& options) : state_(std::make_unique<State>(image, options)) {}
Reader::Reader(Reader&& other) noexcept = default;
Reader& Reader::operator=(Reader&& other) noexcept = default;
Reader::~Reader() = default;

const Tables& Reader::tables(const Method& method) {
  if (const MethodBody* body = state_->reader.read(state_->start(method), {.fixups = false}, state_->diagnostics)) {
    copy_tables(*body, state_->tables);
  } else {
    state_->tables = {};
  }
  return state_->tables;
}

std::span<const Instruction> Reader::instructions(const Method& method) {
  const Listing* listing = state_->lister.list(state_->start(method), state_->diagnostics);
  if (listing == nullptr) {
    return {};
  }
  std::vector<Note>& notes = state_->notes;
  state_->instructions.clear();
  notes.clear();
  // Instructions point into it.
  notes.reserve(listing->lines.size());
  const Text& text = listing->text;
  for_each_noted_line(ListingParts::of(*listing).code, [&](const Line& line, std::span<const Line> before) {
    for (const Line& note : before) {
      notes.push_back({line_kind_name(note.kind), text.view(note.text)});
    }
    state_->instructions.push_back({.rva = line.rva,
                                    .bytes = {line.bytes, line.size},
                                    .text = text.view(line.text),
                                    .comment = text.view(line.comment),
                                    .target = line.has_target ? std::optional(line.target) : std::nullopt,
                                    .target_name = text.view(line.name),
                                    .notes = std::span(notes).last(before.size())});
  });
  return state_->instructions;
}

std::string_view Reader::listing(const Method& method) {
  state_->text.clear();
  if (const Listing* listing = state_->lister.list(state_->start(method), state_->diagnostics)) {
    print_listing(state_->text, *listing, "", {});
  }
  return state_->text.view();
}

std::vector<Diagnostic> Reader::diagnostics() const {
  Diagnostics all = state_->diagnostics;
  state_->image.modules().report_missing(all);
  return all.list();
}

} // namespace r2rscope::api

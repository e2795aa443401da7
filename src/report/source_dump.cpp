#include "report/source_dump.h"

#include "model/il_printer.h"
#include "report/keys.h"

#include <array>

namespace r2rscope {
namespace {

void dump_documents(Sink& sink, const MethodSource& source, Diagnostics& diagnostics) {
  static constexpr Key documents_key{"documents", "Documents"};
  static constexpr Key document_path_key{"file", ""};
  // In the order of DigestKind.
  static constexpr auto checksum_keys =
      std::to_array<Key>({{"sha1", "SHA-1"}, {"sha256", "SHA-256"}, {"sha384", "SHA-384"}, {"sha512", "SHA-512"}});
  static constexpr Key url_key{"url", "URL"};
  const Sink::Scope list = sink.list(documents_key);
  for (const Document* document : source.documents()) {
    const Sink::Scope line = sink.item(Layout::line);
    sink.string(document_path_key, document->path);
    if (document->hash) {
      sink.bytes(checksum_keys.at(static_cast<size_t>(*document->hash)), document->checksum);
    }
    diagnostics.attempt([&] {
      if (const std::string_view url = source.pdb->url_of(*document); !url.empty()) {
        sink.string(url_key, url);
      }
    });
  }
}

void dump_sequence_points(Sink& sink, const MethodSource& source) {
  static constexpr Key points_key{"sequence_points", "Sequence Points"};
  static constexpr Key il_key{"il", "IL Offset", Style::hex4};
  static constexpr Key span_key{"", "Span"};
  const Sink::Scope list = sink.list(points_key);
  for (const SequencePoint& point : source.points) {
    const Sink::Scope line = sink.item(Layout::line);
    sink.number(il_key, point.il);
    describe_point(sink, point);
    if (!point.is_hidden()) {
      sink.text(span_key, point.line, ':', point.column, '-', point.end_line, ':', point.end_column);
    }
  }
}

void dump_locals(Sink& sink, const CodeSource& image, const MethodBody& body, Diagnostics& problems) {
  static constexpr Key locals_key{"locals", "Locals"};
  static constexpr Key slot_key{"slot", "Slot"};
  static constexpr Key start_key{"il_start", "IL Start", Style::hex4};
  static constexpr Key end_key{"il_end", "IL End", Style::hex4};
  static constexpr Key hidden_key{"hidden", "Hidden"};
  IlPrinter printer(image.modules());
  TypeStore store;
  Types types;
  problems.attempt([&] {
    if (const std::optional<IlBody> il = image.originals().il(body.method)) {
      printer.start(body.module, body.token);
      types = il->local_types(image.modules().find(body.module)->metadata(), body.module, store);
    }
  });
  const Sink::Scope list = sink.list(locals_key);
  TypeList rest = store[types];
  for (const LocalVariable& local : body.source.locals) {
    const Sink::Scope line = sink.item(Layout::line);
    sink.number(slot_key, local.slot);
    sink.string(key::name, local.name);
    while (!rest.empty() && types.count - rest.size() < local.slot) {
      rest = rest.rest();
    }
    if (!rest.empty()) {
      problems.attempt([&] { sink.printed(key::type, [&](Text& out) { printer.type(out, rest.front()); }); });
    }
    sink.number(start_key, local.start);
    sink.number(end_key, local.end);
    if (local.is_hidden) {
      sink.flag(hidden_key, true);
    }
  }
}

} // namespace

void describe_point(Sink& sink, const SequencePoint& point) {
  static constexpr Key text_key{"", ""};
  static constexpr Key file_key{"file", "", Style::hidden};
  static constexpr Key hidden_key{"hidden", "", Style::hidden};
  static constexpr Key line_key{"line", "", Style::hidden};
  static constexpr Key column_key{"column", "", Style::hidden};
  static constexpr Key end_line_key{"end_line", "", Style::hidden};
  static constexpr Key end_column_key{"end_column", "", Style::hidden};
  sink.text(text_key, FileAndLine{point});
  sink.string(file_key, point.document->path);
  if (point.is_hidden()) {
    sink.flag(hidden_key, true);
    return;
  }
  sink.number(line_key, point.line);
  sink.number(column_key, point.column);
  sink.number(end_line_key, point.end_line);
  sink.number(end_column_key, point.end_column);
}

void dump_source(Sink& sink, const CodeSource& image, const MethodBody& body, Diagnostics& diagnostics) {
  static constexpr Key source_key{"source", "Source"};
  static constexpr Key written_key{"state_machine_of", "State Machine Of"};
  const Sink::Scope record = sink.record(source_key);
  Diagnostics problems;
  if (body.source.written_method != Token{}) {
    const MemberReference written{.module = body.module, .token = body.source.written_method};
    problems.attempt([&] {
      sink.printed(written_key,
                   [&](Text& out) { NamePrinter(image.modules()).method(out, written, {}, MethodStyle::declaration); });
    });
  }
  dump_documents(sink, body.source, diagnostics);
  dump_sequence_points(sink, body.source);
  dump_locals(sink, image, body, problems);
  diagnostics.absorb(problems, body.name.view());
}

} // namespace r2rscope

#include "report/code_view.h"

#include "report/keys.h"
#include "report/page_parts.h"
#include "sources/capture/stored_names.h"

#include <array>
#include <utility>

namespace r2rscope {
namespace {

class CodeViewWriter {
public:
  CodeViewWriter(Sink& sink, const SideBySide& method, const CodeViewOptions& options)
      : sink_(sink), method_(method), listing_(*method.listing), options_(options) {}

  void write() {
    if (options_.has_addresses) {
      sink_.text(key::token, listing_.token);
      sink_.address(key::rva, listing_.rva);
    }
    sink_.number(key::size, listing_.size);
    sink_.string(key::tier, listing_.tier);
    sink_.number({"pieces"}, method_.pieces);
    if (listing_.samples != nullptr) {
      sink_.number({"samples"}, static_cast<int64_t>(listing_.samples->total));
    }
    write_code();
    write_il();
    write_files();
    write_inlinees();
  }

private:
  std::optional<uint32_t> callee_named(std::string_view name) const {
    return options_.callees != nullptr && !name.empty() ? options_.callees->find(*options_.image, name) : std::nullopt;
  }

  void write_code() {
    static constexpr Key code_key{"code", ""};
    const Sink::Scope code = sink_.list(code_key);
    auto mark = method_.marks.begin();
    uint32_t context = 0;
    for (size_t index = 0; index < listing_.lines.size(); ++index) {
      if (mark != method_.marks.end() && mark->line == index) {
        PageRow(sink_) << "groups" << mark->piece << mark->inlined_statement;
        if (std::exchange(context, mark->context) != mark->context) {
          PageRow(sink_) << "context" << context;
        }
        ++mark;
      }
      const Line& line = listing_.lines[index];
      if (line.has_bytes()) {
        if (const uint64_t samples = listing_.samples_of(line); samples > 0) {
          PageRow(sink_) << "samples" << samples;
        }
        write_instruction(line, options_.callees != nullptr ? callee_named(method_.callees[index]) : std::nullopt);
      } else if (line.kind == LineKind::origin) {
        constexpr auto topics = std::to_array<std::string_view>({"source", "file", "il"});
        PageRow(sink_) << "origin" << listing_.text.view(line.text) << topics.at(line.number);
      } else if (line.kind != LineKind::il && line.kind != LineKind::source) {
        PageRow(sink_) << line_kind_name(line.kind) << listing_.text.view(line.text);
      }
    }
  }

  void write_instruction(const Line& line, std::optional<uint32_t> callee) {
    PageRow row(sink_);
    row << (options_.has_addresses ? line.rva - listing_.rva : 0);
    sink_.bytes(Sink::no_key, options_.has_bytes ? Bytes({line.bytes, line.size}) : Bytes());
    const std::string_view text = listing_.text.view(line.text);
    const size_t mnemonic_size = std::min<size_t>(line.mnemonic_size, text.size());
    row << text.substr(0, mnemonic_size);
    write_with_target(line, span_between(line.text.offset + mnemonic_size, end_of(line.text)), callee);
    if (line.comment.size > 0) {
      write_with_target(line, line.comment, callee);
    }
  }

  /// Where a piece of a line names its target, if it does.
  TextSpan target_in(const Line& line, TextSpan piece) const {
    if (line.mention != Mention::code_label && line.mention != Mention::data_label) {
      return line.name.offset >= piece.offset && end_of(line.name) <= end_of(piece) ? line.name : TextSpan{};
    }
    const size_t at =
        listing_.text.view(piece).find(concat(line.mention == Mention::code_label ? 'L' : 'D', line.number));
    return at != std::string_view::npos ? span_between(piece.offset + at, piece.offset + at + line.mention_size)
                                        : TextSpan{};
  }

  void write_with_target(const Line& line, TextSpan piece, std::optional<uint32_t> callee) {
    const Text& text = listing_.text;
    const TextSpan target = target_in(line, piece);
    if (target.size == 0) {
      sink_.string(Sink::no_key, text.view(piece));
      return;
    }
    PageRow parts(sink_);
    parts << text.view(span_between(piece.offset, target.offset)) << text.view(target)
          << text.view(span_between(end_of(target), end_of(piece)));
    line.name.size > 0 ? parts << callee : parts << "label";
  }

  void write_il() {
    static constexpr Key il_key{"il", ""};
    const Sink::Scope il = sink_.list(il_key);
    for (const auto& [offset, piece, line] : method_.il) {
      const std::string_view text = listing_.text.view(line->text);
      const std::string_view operand = text.substr(std::min<size_t>(line->mnemonic_size, text.size()));
      PageRow row(sink_);
      row << offset << (piece ? int64_t{*piece} : -1)
          << text.substr(line->prefix_size, line->mnemonic_size - line->prefix_size - 1U) << operand;
      line->names_labels ? row << "label" : row << callee_named(line->names_method ? operand : "");
    }
  }

  void write_files() {
    static constexpr Key sources_key{"files", ""};
    static constexpr Key source_path_key{"path", ""};
    static constexpr Key note_key{"note", ""};
    static constexpr Key rows_key{"rows", ""};
    const Sink::Scope files = sink_.list(sources_key);
    for (const SideBySide::File& file : method_.files) {
      const Sink::Scope record = sink_.item(Layout::block);
      sink_.string(source_path_key, file.document->path);
      sink_.string(note_key, file.note);
      const Sink::Scope rows = sink_.list(rows_key);
      for (const SideBySide::SourceRow& each : file.rows) {
        PageRow row(sink_);
        row << each.number << each.text;
        for (const Group group : each.groups) {
          row << group;
        }
      }
    }
  }

  void write_inlinees() {
    static constexpr Key contexts_key{"contexts", ""};
    if (method_.body == nullptr || method_.body->inlines.size() < 2) {
      return;
    }
    const Sink::Scope contexts = sink_.list(contexts_key);
    for (const InlineContext& context : method_.body->inlines) {
      const std::string_view name = method_.body->texts.view(context.name);
      PageRow row(sink_);
      describe_page_name(sink_, Sink::no_key, name, shorten_stored_name(name));
      row << context.parent;
    }
  }

  Sink& sink_;
  const SideBySide& method_;
  const Listing& listing_;
  const CodeViewOptions& options_;
};

} // namespace

void describe_code_view(Sink& sink, const SideBySide& method, const CodeViewOptions& options) {
  CodeViewWriter(sink, method, options).write();
}

} // namespace r2rscope

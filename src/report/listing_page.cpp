#include "report/listing_page.h"

#include "analysis/listing/callees.h"
#include "analysis/listing/side_by_side.h"
#include "report/keys.h"

#include <embedded/listing_css.h>
#include <embedded/listing_js.h>

#include <map>
#include <memory>

namespace r2rscope {
namespace {

/// Rows are lists, since a large assembly has millions of them.
class PageMethodWriter {
public:
  PageMethodWriter(Sink& sink, const SideBySide& method, const CodeSource& image, const Callees& callees,
                   bool has_bytes)
      : sink_(sink), method_(method), listing_(*method.listing), image_(image), callees_(callees),
        has_bytes_(has_bytes) {}

  void write(int64_t number, std::string_view member) {
    const Sink::Scope record = sink_.item(Layout::paragraph);
    sink_.number(key::index, number);
    sink_.string(key::name, listing_.name);
    const Name& name = *listing_.declaration;
    sink_.string({"owner"}, name.view(name.owner));
    sink_.string({"from_member"}, name.view().substr(name.member.offset));
    sink_.text(key::token, listing_.token);
    sink_.address(key::rva, listing_.rva);
    sink_.number(key::size, listing_.size);
    sink_.string(key::tier, listing_.tier);
    sink_.string(key::member, member);
    write_code();
    write_il();
    write_files();
  }

private:
  Sink::Scope row() { return sink_.list(Sink::no_key); }
  void put(std::string_view text) { sink_.string(Sink::no_key, text); }
  void put(int64_t number) { sink_.number(Sink::no_key, number); }
  void put_if_any(std::optional<uint32_t> number) {
    if (number) {
      put(*number);
    }
  }

  void write_code() {
    static constexpr Key code_key{"code", ""};
    const Sink::Scope code = sink_.list(code_key);
    auto mark = method_.marks.begin();
    for (size_t index = 0; index < listing_.lines.size(); ++index) {
      if (mark != method_.marks.end() && mark->line == index) {
        const Sink::Scope groups = row();
        put("groups");
        put_if_any(mark->piece);
        put_if_any(mark->inlined_statement);
        ++mark;
      }
      const Line& line = listing_.lines[index];
      if (line.has_bytes()) {
        write_instruction(line, method_.callees[index]);
      } else if (line.kind != LineKind::il && line.kind != LineKind::source) {
        const Sink::Scope note = row();
        put(line_kind_name(line.kind));
        put(listing_.text.view(line.text));
      }
    }
  }

  void write_instruction(const Line& line, std::string_view callee) {
    const Sink::Scope instruction = row();
    put(line.rva - listing_.rva);
    sink_.bytes(Sink::no_key, has_bytes_ ? Bytes({line.bytes, line.size}) : Bytes());
    put(listing_.text.view(line.text));
    if (line.comment.size > 0 || line.name.size > 0) {
      put(listing_.text.view(line.comment));
    }
    if (line.name.size > 0) {
      const bool is_in_comment = line.comment.size > 0 && line.name.offset >= line.comment.offset;
      put(line.name.offset - (is_in_comment ? line.comment.offset - line.text.size : line.text.offset));
      put(line.name.size);
      put_if_any(callees_.find(image_, callee));
    }
  }

  void write_il() {
    static constexpr Key il_key{"il", ""};
    const Sink::Scope il = sink_.list(il_key);
    for (const SideBySide::IlRow& each : method_.il) {
      const Sink::Scope instruction = row();
      put(each.offset);
      put(each.text);
      put(each.piece ? int64_t{*each.piece} : -1);
      if (!each.callee.empty()) {
        put_if_any(callees_.find(image_, each.callee));
      }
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
        const Sink::Scope line = row();
        put(each.number);
        put(each.text);
        for (const Group group : each.groups) {
          put(group);
        }
      }
    }
  }

  Sink& sink_;
  const SideBySide& method_;
  const Listing& listing_;
  const CodeSource& image_;
  const Callees& callees_;
  bool has_bytes_;
};

} // namespace

HtmlPage listing_page() { return {"listing", {embedded::listing_css}, {embedded::listing_js}}; }

void describe_listing_page(Sink& sink, const MethodSelection& selection, const ListingOptions& options,
                           const SinkOptions& view, Diagnostics& diagnostics) {
  static constexpr Key shows_addresses_key{"shows_addresses", ""};
  static constexpr Key bytes_key{"has_bytes", ""};
  const bool has_bytes = view.instruction_bytes && !view.naked;
  sink.flag(shows_addresses_key, !view.naked);
  sink.flag(bytes_key, has_bytes);

  Callees callees;
  std::map<const CodeSource*, int64_t> first_numbers;
  int64_t count = 0;
  for (const MethodSelection::OfImage& part : selection.images) {
    callees.add(*part.image, part.methods);
    first_numbers[part.image] = count;
    count += std::ssize(part.methods);
  }
  const Sink::Scope list = sink.list(key::methods);
  describe_each_image(sink, selection, diagnostics, [&](const MethodSelection::OfImage& part) -> MethodDescriber {
    return [&, maker = std::make_shared<SideBySideMaker>(*part.image, options)](Sink& fork, const Method& method,
                                                                                Diagnostics& problems) {
      if (const SideBySide* made = maker->make(method, problems)) {
        PageMethodWriter(fork, *made, *part.image, callees, has_bytes)
            .write(first_numbers.at(part.image) + (&method - part.methods.data()), part.member);
      }
    };
  });
}

} // namespace r2rscope

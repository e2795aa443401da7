#include "output/json_sink.h"

#include "analysis/listing/listing_parts.h"
#include "base/escape.h"
#include "base/json.h"
#include "types/type.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace r2rscope {
namespace {

/// Punctuation is appended directly, since a writer cannot be split between threads.
class JsonSink final : public Sink {
public:
  JsonSink(Output* output, const SinkOptions& options) : Sink(output), options_(options) {}

  void number(const Key& key, int64_t value) override {
    if (start_member(key)) {
      out_ << value;
    }
  }

  void decimal(const Key& key, std::string_view digits) override {
    if (start_member(key)) {
      out_ << digits;
    }
  }

  void described(const Key& key, int64_t value, std::string_view /*description*/) override { number(key, value); }

  void flag(const Key& key, bool value) override {
    if (start_member(key)) {
      out_ << (value ? "true" : "false");
    }
  }

  void string(const Key& key, std::string_view value) override {
    if (start_member(key)) {
      escaped_.clear();
      quote((escaped_ << Escaped{value}).view());
    }
  }

  void bytes(const Key& key, Bytes value) override {
    if (start_member(key)) {
      out_ << '"' << HexBytes{value.span()} << '"';
    }
  }

  void listing(const Listing& listing, std::string_view member) override {
    const Scope method = item(Layout::paragraph);
    frames_.back().has_members = true;
    out_ << R"("name":)";
    quote(listing.name);
    out_ << R"(,"token":")" << listing.token << R"(","rva":)" << raw(listing.rva) << R"(,"size":)" << listing.size;
    if (!listing.tier.empty()) {
      out_ << R"(,"tier":)";
      quote(listing.tier);
    }
    if (listing.samples != nullptr) {
      out_ << R"(,"samples":)" << listing.samples->total;
    }
    if (const std::optional<Costs>& costs = listing.costs) {
      out_ << R"(,"allocations":)" << costs->allocations << R"(,"boxes":)" << costs->boxes << R"(,"bounds_checks":)"
           << costs->bounds_checks << R"(,"indirect_calls":)" << costs->indirect_calls;
    }
    if (!member.empty()) {
      out_ << R"(,"member":)";
      quote(member);
    }
    const ListingParts parts = ListingParts::of(listing);
    out_ << R"(,"instructions":[)";
    write_lines(listing, parts.code);
    out_ << R"(],"data":[)";
    write_lines(listing, parts.data);
    out_ << R"(],"notes":[)";
    Separator comma(",");
    write_notes(listing, parts.closing_notes, comma);
    write_notes(listing, parts.raw, comma);
    out_ << ']';
  }

  std::unique_ptr<Sink> fork() override {
    auto child = std::make_unique<JsonSink>(nullptr, options_);
    child->frames_.push_back({.is_list = true, .has_members = true});
    return child;
  }

  void join(Sink& fork) override {
    // A fork puts a comma before every member, not knowing whether it has the first.
    if (!static_cast<JsonSink&>(fork).out_.empty()) {
      take_from(fork, std::exchange(frames_.back().has_members, true) ? 0 : 1);
    }
  }

private:
  struct Frame {
    bool is_list = false;
    bool has_members = false;
    /// Open scopes within it that JSON does not show.
    unsigned headings = 0;
  };

  /// False if JSON leaves the member out.
  bool start_member(const Key& key) {
    Frame& frame = frames_.back();
    if (!frame.is_list && key.id.empty()) {
      return false;
    }
    if (std::exchange(frame.has_members, true)) {
      out_ << ',';
    }
    if (!frame.is_list) {
      out_ << '"' << key.id << "\":";
    }
    return true;
  }

  void begin(const Key& key, Layout layout, bool is_list) override {
    if (!frames_.empty() && !start_member(key)) {
      ++frames_.back().headings;
      return;
    }
    // A line for each large record keeps the output usable with grep and diff.
    if (layout == Layout::paragraph && !frames_.empty() && frames_.back().is_list &&
        frames_.size() + (is_fork() ? 1 : 0) <= 2) {
      out_ << '\n';
    }
    out_ << (is_list ? '[' : '{');
    frames_.push_back({is_list});
  }

  void end() override {
    if (frames_.back().headings > 0) {
      --frames_.back().headings;
      return;
    }
    out_ << (frames_.back().is_list ? ']' : '}');
    frames_.pop_back();
    if (frames_.empty()) {
      out_ << '\n';
    }
  }

  bool is_fork() const { return frames_.front().is_list; }

  /// `text` is already Escaped, so it is valid UTF-8 without control characters.
  void quote(std::string_view text) {
    if (std::ranges::count_if(text, [](char each) { return each == '"' || each == '\\'; }) == 0) {
      out_ << '"' << text << '"';
      return;
    }
    append_json_string(out_, text);
  }

  void write_notes(const Listing& listing, std::span<const Line> notes, Separator& comma) {
    for (const Line& note : notes) {
      out_ << comma << R"({"kind":")" << line_kind_name(note.kind) << R"(","text":)";
      quote(listing.text.view(note.text));
      out_ << '}';
    }
  }

  void write_lines(const Listing& listing, std::span<const Line> lines) {
    Separator comma(",");
    for_each_noted_line(lines, [&](const Line& line, std::span<const Line> notes) {
      out_ << comma;
      write_line(listing, line, notes);
    });
  }

  void write_line(const Listing& listing, const Line& line, std::span<const Line> notes) {
    const auto optional_text = [&](std::string_view key, TextSpan span) {
      if (span.size > 0) {
        out_ << key;
        quote(listing.text.view(span));
      }
    };
    out_ << R"({"rva":)" << raw(line.rva) << R"(,"size":)" << unsigned{line.size};
    if (options_.instruction_bytes) {
      out_ << R"(,"bytes":")" << HexBytes{{line.bytes, line.size}} << '"';
    }
    optional_text(R"(,"text":)", line.text);
    if (line.name.size == 0) {
      out_ << R"(,"target":null)";
    }
    optional_text(R"(,"target":)", line.name);
    if (line.has_target) {
      out_ << R"(,"target_rva":)" << raw(line.target);
    }
    optional_text(R"(,"comment":)", line.comment);
    if (const uint64_t samples = listing.samples_of(line); samples > 0) {
      out_ << R"(,"samples":)" << samples;
    }
    if (line.purpose != Purpose::none) {
      out_ << R"(,"purpose":")" << purpose_name(line.purpose) << '"';
    }
    if (line.field != nullptr) {
      escaped_.clear();
      print_full_name(escaped_, *line.field);
      out_ << R"(,"field":)";
      quote(escaped_.view());
    }
    if (line.kind == LineKind::inline_data) {
      out_ << R"(,"data":true)";
    }
    if (!notes.empty()) {
      Separator comma(",");
      out_ << R"(,"notes":[)";
      write_notes(listing, notes, comma);
      out_ << ']';
    }
    out_ << '}';
  }

  SinkOptions options_;
  std::vector<Frame> frames_;
  Text escaped_;
};

} // namespace

std::unique_ptr<Sink> make_json_sink(Output& output, const SinkOptions& options) {
  return std::make_unique<JsonSink>(&output, options);
}

} // namespace r2rscope

#include "output/text_sink.h"

#include "base/ascii.h"
#include "base/escape.h"
#include "output/text_listing.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

namespace r2rscope {
namespace {

constexpr size_t indent_step = 4;
constexpr size_t bytes_in_row = 32;

/// Headings are printed with the first thing under them, so that an empty record or list leaves no trace.
class TextSink final : public Sink {
public:
  TextSink(Output* output, const SinkOptions& options) : Sink(output), options_(options) {}

  void number(const Key& key, int64_t value) override {
    field(key, [&](Text& out) { out << Styled{value, key.style}; });
  }

  void described(const Key& key, int64_t /*value*/, std::string_view description) override { string(key, description); }

  void flag(const Key& key, bool value) override { string(key, value ? "true" : "false"); }

  void string(const Key& key, std::string_view value) override {
    field(key, [&](Text& out) {
      if (key.style == Style::upper) {
        std::ranges::transform(value, out.extend(value.size()), to_upper);
      } else {
        out << Escaped{value};
      }
    });
  }

  void bytes(const Key& key, Bytes value) override {
    if (frames_.back().layout == Layout::line) {
      text(key, HexBytes{value.span()});
      return;
    }
    const Scope rows = list(key);
    for (size_t offset = 0; offset < value.size(); offset += bytes_in_row) {
      text(no_key, HexDigits{offset, 4}, ": ", HexBytes{value.clip(offset, bytes_in_row).span()});
      flush_if_large();
    }
  }

  void listing(const Listing& listing, std::string_view member) override {
    open_frames();
    print_listing(out_, listing, member, options_);
    after_empty_line_ = true;
  }

  std::unique_ptr<Sink> fork() override {
    open_frames();
    auto child = std::make_unique<TextSink>(nullptr, options_);
    child->frames_ = frames_;
    child->opened_ = opened_;
    child->columns_ = columns_;
    child->table_depth_ = table_depth_;
    child->cells_.resize(cells_.size());
    return child;
  }

  void join(Sink& fork) override {
    if (auto& child = static_cast<TextSink&>(fork); !child.out_.empty()) {
      after_empty_line_ = child.after_empty_line_;
      take_from(fork);
    }
  }

private:
  struct Frame {
    const Key* key = &no_key;
    /// Never flat, and a line if its parent is.
    Layout layout = Layout::block;
    bool is_list = false;
    bool is_hidden = false;
    /// Open flat records within it.
    unsigned flats = 0;
    /// On a line: something stands before the next member.
    bool has_members = false;
    /// Of its members.
    size_t indent = 0;
  };

  void begin(const Key& key, Layout layout, bool is_list) override {
    const Frame& parent = frames_.back();
    if (layout == Layout::flat) {
      ++frames_.back().flats;
      return;
    }
    const bool is_in_row = table_depth_ != 0 && frames_.size() > table_depth_;
    const bool is_heading = !is_list && !key.label.empty();
    layout = parent.layout == Layout::line ? Layout::line : layout;
    const bool is_hidden = parent.is_hidden || key.style == Style::hidden || is_in_row;
    const size_t indent = parent.indent + (is_heading ? indent_step : 0);
    // Filled in place: copying it whole from separate stores would stall the processor.
    Frame& frame = frames_.emplace_back();
    frame.key = &key;
    frame.layout = layout;
    frame.is_list = is_list;
    frame.is_hidden = is_hidden;
    frame.indent = indent;
  }

  void end() override {
    if (frames_.back().flats > 0) {
      --frames_.back().flats;
      return;
    }
    if (is_row()) {
      print_row();
    }
    const Layout layout = frames_.back().layout;
    const bool is_labelled_list = frames_.back().is_list && !frames_.back().key->label.empty();
    table_depth_ = table_depth_ == frames_.size() ? 0 : table_depth_;
    frames_.pop_back();
    if (opened_ <= frames_.size()) {
      return;
    }
    opened_ = frames_.size();
    if (layout == Layout::line) {
      out_ << (frames_.back().layout == Layout::line ? ']' : '\n');
    } else if ((layout == Layout::paragraph || is_labelled_list) && !std::exchange(after_empty_line_, true)) {
      out_ << '\n';
    }
  }

  void set_columns(std::span<const TableColumn> columns) override {
    columns_ = columns;
    table_depth_ = frames_.size();
    cells_.resize(columns.size());
  }

  bool is_row() const { return table_depth_ != 0 && frames_.size() == table_depth_ + 1; }

  template <class Print> void field(const Key& key, const Print& print) {
    if (frames_.back().is_hidden) {
      return;
    }
    if (is_row()) {
      if (const auto column = std::ranges::find(columns_, &key, &TableColumn::key); column != columns_.end()) {
        print(cells_[static_cast<size_t>(column - columns_.begin())]);
      }
      return;
    }
    if (key.style == Style::hidden) {
      return;
    }
    if (opened_ < frames_.size()) {
      open_frames();
    }
    Frame& frame = frames_.back();
    start_member(frame, key);
    print(out_);
    if (frame.layout != Layout::line) {
      out_ << '\n';
    }
  }

  void start_member(Frame& parent, const Key& key) {
    if (parent.layout != Layout::line) {
      out_.spaces(parent.indent);
    } else if (std::exchange(parent.has_members, true)) {
      out_ << (parent.is_list ? std::string_view(" ") : ", ");
    }
    if (!key.label.empty()) {
      out_ << key.label << ": ";
    }
    after_empty_line_ = false;
  }

  void open_frames() {
    for (; opened_ < frames_.size(); ++opened_) {
      const Frame& frame = frames_[opened_];
      Frame& parent = frames_[opened_ - 1];
      if (frame.layout == Layout::line) {
        start_member(parent, *frame.key);
        out_ << (parent.layout == Layout::line ? "[" : "");
      } else if (!frame.key->label.empty()) {
        out_.spaces(parent.indent);
        out_ << frame.key->label << (frame.is_list ? ":\n" : "\n");
        after_empty_line_ = false;
      }
      if (opened_ + 1 == table_depth_) {
        print_cells([&](size_t column) { return columns_[column].key->label; });
      }
    }
  }

  void print_row() {
    const Frame row = frames_.back();
    frames_.pop_back();
    open_frames();
    frames_.push_back(row);
    print_cells([&](size_t column) { return cells_[column].view(); });
    std::ranges::for_each(cells_, &Text::clear);
  }

  template <class Cell> void print_cells(const Cell& cell) {
    // Spaces wait for the next text, so that no line ends in them.
    size_t gap = frames_[table_depth_ - 1].indent;
    for (size_t column = 0; column < columns_.size(); ++column) {
      const std::string_view text = cell(column);
      const auto width = static_cast<size_t>(std::abs(columns_[column].width));
      const size_t padding = width - std::min(width, text.size());
      const bool aligns_left = columns_[column].width < 0;
      gap += aligns_left ? 0 : padding;
      if (!text.empty()) {
        out_.spaces(std::exchange(gap, 0));
        out_ << text;
      }
      gap += (aligns_left ? padding : 0) + 2;
    }
    out_ << '\n';
    after_empty_line_ = false;
  }

  SinkOptions options_;
  std::vector<Frame> frames_{Frame{}};
  /// The leading frames whose headings have been printed.
  size_t opened_ = 1;
  bool after_empty_line_ = true;
  std::span<const TableColumn> columns_;
  /// The size of `frames_` when a table is the innermost; 0 without one.
  size_t table_depth_ = 0;
  std::vector<Text> cells_;
};

} // namespace

std::unique_ptr<Sink> make_text_sink(Output& output, const SinkOptions& options) {
  return std::make_unique<TextSink>(&output, options);
}

} // namespace r2rscope

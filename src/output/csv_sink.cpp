#include "output/csv_sink.h"

#include "base/escape.h"

#include <algorithm>
#include <vector>

namespace r2rscope {
namespace {

/// A spreadsheet runs a cell that starts with `=`, `+`, `-` or `@`, unless an apostrophe comes first. Where it splits
/// lines at semicolons, one of those can start a cell too.
void print_csv_text(Text& out, std::string_view text) {
  out << '"';
  bool may_start_cell = true;
  for (const char character : text) {
    if (may_start_cell && std::string_view("=+-@").find(character) != std::string_view::npos) {
      out << '\'';
    }
    may_start_cell = character == ';' || (may_start_cell && (character == ' ' || character == '"'));
    out << character << (character == '"' ? "\"" : "");
  }
  out << '"';
}

class CsvSink final : public Sink {
public:
  using Sink::Sink;

  void number(const Key& key, int64_t value) override {
    if (Text* cell = cell_of(key)) {
      *cell << value;
    }
  }

  void described(const Key& key, int64_t value, std::string_view /*description*/) override { number(key, value); }
  void flag(const Key& key, bool value) override { string(key, value ? "true" : "false"); }
  void bytes(const Key& key, Bytes value) override { text(key, HexBytes{value.span()}); }
  void listing(const Listing& /*listing*/, std::string_view /*member*/) override {}

  void string(const Key& key, std::string_view value) override {
    if (Text* cell = cell_of(key)) {
      escaped_.clear();
      print_csv_text(*cell, (escaped_ << Escaped{value}).view());
    }
  }

  std::unique_ptr<Sink> fork() override {
    auto child = std::make_unique<CsvSink>(nullptr);
    child->depth_ = depth_;
    child->row_depth_ = row_depth_;
    child->columns_ = columns_;
    child->cells_.resize(cells_.size());
    return child;
  }

  void join(Sink& fork) override { take_from(fork); }

private:
  void begin(const Key& /*key*/, Layout /*layout*/, bool /*is_list*/) override { ++depth_; }

  void end() override {
    if (depth_ == row_depth_) {
      print_row();
    }
    row_depth_ = depth_ < row_depth_ ? 0 : row_depth_;
    --depth_;
  }

  void set_columns(std::span<const TableColumn> columns) override {
    columns_ = columns;
    row_depth_ = depth_ + 1;
    cells_.clear();
    for (const TableColumn& column : columns) {
      cells_.emplace_back() << column.key->id;
    }
    print_row();
  }

  Text* cell_of(const Key& key) {
    const auto column = depth_ == row_depth_ ? std::ranges::find(columns_, &key, &TableColumn::key) : columns_.end();
    return column != columns_.end() ? &cells_[static_cast<size_t>(column - columns_.begin())] : nullptr;
  }

  void print_row() {
    Separator comma(",");
    for (Text& cell : cells_) {
      out_ << comma << cell.view();
      cell.clear();
    }
    out_ << '\n';
  }

  size_t depth_ = 0;
  /// 0 outside a table.
  size_t row_depth_ = 0;
  std::span<const TableColumn> columns_;
  std::vector<Text> cells_;
  Text escaped_;
};

} // namespace

std::unique_ptr<Sink> make_csv_sink(Output& output) { return std::make_unique<CsvSink>(&output); }

} // namespace r2rscope

#include "base/escape.h"
#include "report/diff/diff_report.h"
#include "report/diff/summary.h"
#include "report/method_loop.h"

#include <algorithm>
#include <memory>

namespace r2rscope {
namespace {

void print_text_row(Text& out, const std::array<std::string, 4>& numbers, std::string_view name) {
  constexpr size_t width = 9;
  for (const std::string& number : numbers) {
    out.spaces(1 + width - std::min(number.size(), width));
    out << number;
  }
  out << (name.empty() ? "" : "  ") << name << '\n';
}

void print_text_rows(Text& out, std::span<const SummaryRow> rows) {
  for (const auto& [name, growth, index] : rows) {
    print_text_row(out, {concat(growth.before), concat(growth.after), delta_text(growth), percent_text(growth)}, name);
  }
}

void print_text_summary(Text& out, const DiffView& view, bool color) {
  const DiffSummary summary = summarize(view);
  out << "Base: " << Escaped{view.result.base_path} << "\nNew:  " << Escaped{view.result.new_path} << "\n\n";
  print_text_row(out, {"Base", "New", "Change", "Percent"}, "");
  print_text_rows(out, summary.totals);
  out << '\n';
  for (const auto* sentences : {&summary.sentences, &summary.failures}) {
    for (const std::string& sentence : *sentences) {
      out << sentence << '\n';
    }
  }
  for (const Ranking& ranking : summary.rankings_of_top(view.top)) {
    out << (color ? "\n\x1b[1m" : "\n") << ranking.title;
    if (ranking.rows.size() < ranking.count) {
      out << " (top " << ranking.rows.size() << " of " << ranking.count << ')';
    }
    out << (color ? ":\x1b[0m\n" : ":\n");
    if (ranking.has_numbers) {
      print_text_rows(out, ranking.rows);
    } else {
      std::ranges::for_each(ranking.rows, [&](const SummaryRow& row) { out << "  " << row.name << '\n'; });
    }
  }
}

void print_file_line(Text& out, std::string_view mark, const MethodPair& side, PairPrinter& printer, bool color) {
  out << (color ? "\x1b[1m" : "") << mark;
  if (side.after == nullptr) {
    out << "(none)";
  } else if (!side.after->has_code) {
    out << printer.title(side) << "    IL";
  } else {
    const uint32_t size = side.after->measures[Metric::size];
    out << printer.title(side) << "    " << size << (size == 1 ? " byte" : " bytes");
  }
  out << (color ? "\x1b[0m\n" : "\n");
}

} // namespace

void print_diff_text(Sink& sink, const DiffView& view, bool color) {
  const std::span<const MethodPair> pairs = view.comparison().differences();
  Text summary;
  print_text_summary(summary, view, color);
  sink.verbatim(summary.view());
  std::vector<MethodPair> listed;
  for (size_t index = 0; const bool is_listed : view.result.choose_listings(view.listings)) {
    listed.insert(listed.end(), is_listed ? 1 : 0, pairs[index++]);
  }
  describe_items_in_parallel(
      sink, listed.size(), view.comparison().request().jobs, Diagnostics::unreported(), [&]() -> ItemDescriber {
        return [&, printer = std::make_shared<PairPrinter>(view.comparison())](Sink& fork, size_t index, Diagnostics&) {
          Text out;
          print_file_line(out << '\n', "--- ", {nullptr, listed[index].before}, *printer, color);
          print_file_line(out, "+++ ", {nullptr, listed[index].after}, *printer, color);
          printer->print_hunks(out, listed[index], view.context, color);
          fork.verbatim(out.view());
        };
      });
  if (listed.empty() && !pairs.empty()) {
    sink.verbatim("\nFor listings, add a PATTERN or --listings N.\n");
  }
}

} // namespace r2rscope

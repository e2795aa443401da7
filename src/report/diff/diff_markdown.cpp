#include "output/html_page.h"
#include "output/markdown.h"
#include "report/diff/diff_report.h"
#include "report/diff/summary.h"

namespace r2rscope {
namespace {

void print_markdown_table(Text& out, std::span<const SummaryRow> rows, bool names_are_ours) {
  out << "| Base | New | Change | Percent | " << (names_are_ours ? "Metric" : "Name") << " |\n|--:|--:|--:|--:|---|\n";
  for (const auto& [name, growth] : rows) {
    out << "| " << growth.before << " | " << growth.after << " | " << delta_text(growth) << " | "
        << percent_text(growth) << " | ";
    (names_are_ours ? out << name : out << MarkdownCell{name}) << " |\n";
  }
}

void print_markdown_summary(Text& out, const DiffView& view) {
  const DiffSummary summary = summarize(view);
  out << "### Native code\n\n| Base | New |\n|---|---|\n| " << MarkdownCell{view.base_path} << " | "
      << MarkdownCell{view.new_path} << " |\n\n";
  print_markdown_table(out, summary.totals, true);
  out << '\n';
  for (const std::string& sentence : summary.sentences) {
    const std::string_view stress = &sentence == &summary.sentences.back() && !view.is_within_budget() ? "**" : "";
    out << "- " << stress << sentence << stress << '\n';
  }
  for (const Ranking& ranking : summary.rankings) {
    out << "\n<details" << (&ranking == &summary.rankings.front() ? " open" : "") << "><summary>" << ranking.title
        << " (";
    if (ranking.rows.size() < ranking.count) {
      out << "top " << ranking.rows.size() << " of ";
    }
    print_markdown_table(out << ranking.count << ")</summary>\n\n", ranking.rows, false);
    out << "\n</details>\n";
  }
}

} // namespace

void print_diff_markdown(Sink& sink, const DiffView& view, size_t size_limit) {
  Text out;
  print_markdown_summary(out, view);
  const std::span<const MethodPair> pairs = view.comparison.differences();
  const std::vector<bool> is_listed = view.choose_listings();
  PairPrinter printer(view.comparison);
  Separator heading("");
  size_t left_out = 0;
  for (size_t index = 0; index < pairs.size(); ++index) {
    if (!is_listed[index]) {
      continue;
    }
    const size_t start = out.size();
    // No line of a hunk can end the fence: each has a mark, and then an indent, a label or a semicolon.
    out << (heading.used() ? "" : "\n#### Listings\n") << heading << "\n<details><summary><code>"
        << HtmlText{printer.title(pairs[index])} << "</code> " << delta_text(pairs[index].growth(Metric::size))
        << " bytes</summary>\n\n```diff\n";
    printer.print_hunks(out, pairs[index], view.context, false);
    if ((out << "```\n\n</details>\n").size() > size_limit) {
      out.truncate(start);
      ++left_out;
    }
  }
  if (left_out > 0) {
    out << "\nListings left out to fit a comment: " << left_out << ".\n";
  }
  sink.verbatim(out.view());
}

} // namespace r2rscope

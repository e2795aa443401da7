#include "output/html_page.h"
#include "output/markdown.h"
#include "report/diff/diff_report.h"
#include "report/diff/summary.h"

#include <algorithm>
#include <numeric>

namespace r2rscope {
namespace {

/// So that one name cannot take the room of all the others.
std::string shortened(std::string_view name) {
  size_t end = 1000;
  if (name.size() <= end) {
    return std::string(name);
  }
  // A name is escaped, so a few steps reach the start of a character. A path may be anything.
  while (end > 0 && (static_cast<uint8_t>(name[end]) & 0xc0U) == 0x80) {
    --end;
  }
  return concat(name.substr(0, end), "...");
}

void print_markdown_table(Text& out, std::span<const SummaryRow> rows, bool names_are_ours) {
  out << "| Base | New | Change | Percent | " << (names_are_ours ? "Metric" : "Name") << " |\n|--:|--:|--:|--:|---|\n";
  for (const auto& [name, growth, index] : rows) {
    out << "| " << growth.before << " | " << growth.after << " | " << delta_text(growth) << " | "
        << percent_text(growth) << " | ";
    (names_are_ours ? out << name : out << MarkdownCell{shortened(name)}) << " |\n";
  }
}

void print_markdown_names(Text& out, std::span<const SummaryRow> rows) {
  out << "| Name |\n|---|\n";
  for (const SummaryRow& row : rows) {
    out << "| " << MarkdownCell{shortened(row.name)} << " |\n";
  }
}

void print_markdown_summary(Text& out, const DiffView& view, const DiffSummary& summary, size_t top) {
  out << "### Native code\n\n| Base | New |\n|---|---|\n| " << MarkdownCell{shortened(view.result.base_path)} << " | "
      << MarkdownCell{shortened(view.result.new_path)} << " |\n\n";
  print_markdown_table(out, summary.totals, true);
  out << '\n';
  for (const std::string& sentence : summary.sentences) {
    out << "- " << sentence << '\n';
  }
  for (const std::string& failure : summary.failures) {
    out << "- **" << failure << "**\n";
  }
  const std::vector<Ranking> rankings = summary.rankings_of_top(top);
  for (const Ranking& ranking : rankings) {
    out << "\n<details" << (&ranking == &rankings.front() ? " open" : "") << "><summary>" << ranking.title << " (";
    if (ranking.rows.size() < ranking.count) {
      out << "top " << ranking.rows.size() << " of ";
    }
    out << ranking.count << ")</summary>\n\n";
    ranking.has_numbers ? print_markdown_table(out, ranking.rows, false) : print_markdown_names(out, ranking.rows);
    out << "\n</details>\n";
  }
}

std::string outcome_of(const MethodPair& pair) {
  if (pair.is_lost()) {
    return "no longer precompiled";
  }
  return pair.is_il_only() ? "IL" : concat(delta_text(pair.growth(Metric::size)), " bytes");
}

/// With as many rows in each ranking as fit. With none, it always does.
Text summary_within(DiffView view, size_t size_limit) {
  // No row is shorter.
  constexpr size_t shortest_row = 8;
  view.top = std::min(view.top, size_limit / shortest_row);
  const DiffSummary summary = summarize(view);
  Text best;
  size_t fitting = 0;
  size_t too_many = view.top + 1;
  for (size_t top = view.top; best.empty() || fitting + 1 < too_many; top = std::midpoint(fitting, too_many)) {
    Text attempt;
    print_markdown_summary(attempt, view, summary, top);
    if (attempt.size() <= size_limit || top == 0) {
      best = std::move(attempt);
      fitting = top;
    } else {
      too_many = top;
    }
  }
  return best;
}

} // namespace

void print_diff_markdown(Sink& sink, const DiffView& view, size_t size_limit) {
  Text out = summary_within(view, size_limit);
  const std::span<const MethodPair> pairs = view.comparison().differences();
  const std::vector<bool> is_listed = view.result.choose_listings(view.listings);
  PairPrinter printer(view.comparison());
  bool has_heading = false;
  size_t left_out = 0;
  for (size_t index = 0; index < pairs.size(); ++index) {
    if (!is_listed[index]) {
      continue;
    }
    const size_t start = out.size();
    // No line of a hunk can end the fence: each has a mark, and then an indent, a label or a semicolon.
    out << (has_heading ? "" : "\n#### Listings\n") << "\n<details><summary><code>"
        << HtmlText{printer.title(pairs[index])} << "</code> " << outcome_of(pairs[index]) << "</summary>\n\n```diff\n";
    printer.print_hunks(out, pairs[index], view.context, false);
    if ((out << "```\n\n</details>\n").size() > size_limit) {
      out.truncate(start);
      ++left_out;
    } else {
      has_heading = true;
    }
  }
  if (left_out > 0) {
    out << "\nListings left out to fit a comment: " << left_out << ".\n";
  }
  sink.verbatim(out.view());
}

} // namespace r2rscope

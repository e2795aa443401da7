#include "output/pair_printer.h"

#include "output/text_listing.h"

#include <algorithm>

namespace r2rscope {
namespace {

using Change = ListingDiff::Change;

/// Lines of each side.
struct LineCounts {
  size_t before = 0;
  size_t after = 0;

  void add(std::span<const PairPrinter::Row> rows) {
    for (const PairPrinter::Row& row : rows) {
      before += row.change != Change::added ? 1 : 0;
      after += row.change != Change::removed ? 1 : 0;
    }
  }
};

void print_hunk(Text& out, std::span<const PairPrinter::Row> rows, LineCounts earlier, bool color) {
  const auto paint = [&](std::string_view code) { return color ? code : ""; };
  LineCounts own;
  own.add(rows);
  out << paint("\x1b[36m") << "@@ -" << earlier.before + std::min<size_t>(own.before, 1) << ',' << own.before << " +"
      << earlier.after + std::min<size_t>(own.after, 1) << ',' << own.after << " @@" << paint("\x1b[0m") << '\n';
  for (const PairPrinter::Row& row : rows) {
    if (row.change == Change::same) {
      out << ' ' << row.text << '\n';
    } else {
      out << paint(row.change == Change::added ? "\x1b[32m" : "\x1b[31m") << static_cast<char>(row.change) << row.text
          << paint("\x1b[0m") << '\n';
    }
  }
}

} // namespace

MethodReader& PairPrinter::reader_of(const MethodDigest& method) {
  if (const CodeSource* image = comparison_.image_of(method).image; image != image_) {
    image_ = image;
    reader_ = std::make_unique<MethodReader>(*image);
  }
  return *reader_;
}

PairPrinter::Description PairPrinter::describe(const MethodDigest& method) {
  MethodReader& reader = reader_of(method);
  if (!method.has_code) {
    Text name;
    succeeds([&] { reader.print_name(name, *method.method, MethodStyle::declaration); });
    return {name.str(), {}};
  }
  const MethodBody* body =
      reader.read(*method.method, {.debug = false, .gc = false, .fixups = false}, Diagnostics::unreported());
  return body != nullptr ? Description{body->name.str(), std::string(body->texts.view(body->tier))} : Description{};
}

ShortName PairPrinter::short_name(const MethodPair& pair) {
  ShortName shown;
  succeeds([&] {
    shown = shorten(reader_of(pair.named()).name(*pair.named().method, MethodStyle::declaration, NameDetail::whole));
  });
  return shown;
}

std::string PairPrinter::Names::tiers() const {
  const auto tier_name = [](const std::string& each) { return each.empty() ? "ReadyToRun" : each; };
  if (base_tier) {
    return concat('[', tier_name(*base_tier), " -> ", tier_name(tier), ']');
  }
  return tier.empty() ? "" : concat('[', tier, ']');
}

PairPrinter::Names PairPrinter::names(const MethodPair& pair) {
  Description latest = describe(pair.named());
  Names names{std::move(latest.name), std::move(latest.tier), comparison_.image_of(pair.latest()).file};
  if (!pair.is_in_both()) {
    return names;
  }
  if (pair.fate() == Fate::changed && pair.before->name != pair.after->name) {
    names.base_name = describe(*pair.before).name;
  }
  if (pair.before->tier != pair.after->tier) {
    names.base_tier = describe(*pair.before).tier;
  }
  if (comparison_.has_many_files() && comparison_.image_of(*pair.before).file != names.file) {
    names.base_file = comparison_.image_of(*pair.before).file;
  }
  return names;
}

std::string PairPrinter::title(const MethodPair& pair) {
  const Names shown = names(pair);
  Text title;
  if (comparison_.has_many_files()) {
    title << shown.file << ": ";
  }
  const std::string tiers = shown.tiers();
  return (title << shown.name << (tiers.empty() ? "" : " ") << tiers).str();
}

std::span<const PairPrinter::Row> PairPrinter::rows(const MethodPair& pair) {
  const ListingDiff& diff = differ_.diff(pair);
  text_.clear();
  std::vector<TextSpan> spans;
  spans.reserve(diff.changes.size());
  size_t old_line = 0;
  size_t new_line = 0;
  for (const Change change : diff.changes) {
    const size_t start = text_.size();
    if (change == Change::removed) {
      print_naked_line(text_, diff.before, diff.before.lines.at(old_line));
    } else {
      print_naked_line(text_, diff.after, diff.after.lines.at(new_line++));
    }
    old_line += change != Change::added ? 1 : 0;
    spans.push_back(text_.since(start));
  }
  // Only now does the text stay where it is.
  rows_.clear();
  for (size_t index = 0; index < spans.size(); ++index) {
    rows_.push_back({diff.changes[index], text_.view(spans[index])});
  }
  return rows_;
}

void PairPrinter::print_hunks(Text& out, const MethodPair& pair, size_t context, bool color) {
  const std::span<const Row> all = rows(pair);
  const auto next_change = [&](size_t from) {
    const auto is_change = [](const Row& row) { return row.change != Change::same; };
    return static_cast<size_t>(std::ranges::find_if(all.subspan(from), is_change) - all.begin());
  };
  LineCounts earlier;
  size_t counted = 0;
  for (size_t next = next_change(0); next < all.size();) {
    const size_t start = next - std::min(next, context);
    size_t end = next;
    while (next < all.size() && next - end <= 2 * context) {
      end = next + 1;
      next = next_change(end);
    }
    earlier.add(all.subspan(counted, start - counted));
    counted = start;
    print_hunk(out, all.subspan(start, std::min(end + context, all.size()) - start), earlier, color);
  }
}

} // namespace r2rscope

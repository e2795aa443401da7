#include "report/diff/view.h"

#include "output/text_listing.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace r2rscope {
namespace {

using Change = ListingDiff::Change;

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(line.size() + 1);
  return line;
}

/// The listing's lines, without its title.
std::string_view print_lines(Text& out, const Listing& listing) {
  out.clear();
  print_listing(out, listing, "", {.naked = true});
  std::string_view lines = out.view();
  take_line(lines);
  return lines;
}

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

std::vector<Metric> DiffView::known_metrics() const {
  const size_t count =
      comparison.request().options.measures_tables ? metric_names.size() : static_cast<size_t>(Metric::gc_size);
  std::vector<Metric> metrics;
  while (metrics.size() < count) {
    metrics.push_back(static_cast<Metric>(metrics.size()));
  }
  return metrics;
}

bool DiffView::has_differences() const {
  return !comparison.differences().empty() || !comparison.conditions().empty() ||
         std::ranges::any_of(other_files.differences, &OtherFileDifference::is_il_only);
}

std::vector<bool> DiffView::choose_listings() const {
  const std::span<const MethodPair> pairs = comparison.differences();
  std::vector<bool> is_listed(pairs.size(), listings >= pairs.size());
  if (listings > 0 && listings < pairs.size()) {
    std::vector<size_t> order(pairs.size());
    std::iota(order.begin(), order.end(), size_t{0});
    // A method that only one side has says least about what changed.
    std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
      return std::pair(pairs[index].fate() == Fate::changed, std::abs(pairs[index].growth(first_metric()).delta()));
    });
    for (const size_t index : std::span(order).first(listings)) {
      is_listed[index] = true;
    }
  }
  return is_listed;
}

PairPrinter::Description PairPrinter::describe(const MethodDigest& method) {
  if (const Image* image = comparison_.image_of(method).image; image != image_) {
    image_ = image;
    reader_ = std::make_unique<MethodReader>(*image);
  }
  if (!method.has_code) {
    Text name;
    succeeds([&] { reader_->print_name(name, *method.method, MethodStyle::declaration); });
    return {name.str(), {}};
  }
  const MethodBody* body =
      reader_->read(*method.method, {.debug = false, .gc = false, .fixups = false}, Diagnostics::unreported());
  return body != nullptr ? Description{body->name.str(), std::string(body->texts.view(body->tier))} : Description{};
}

std::string PairPrinter::title(const MethodPair& pair) {
  const Description latest = describe(pair.named());
  Text title;
  if (comparison_.has_many_files()) {
    title << comparison_.image_of(pair.latest()).file << ": ";
  }
  title << latest.name;
  const auto tier_name = [](const std::string& tier) { return tier.empty() ? "ReadyToRun" : tier; };
  if (pair.is_in_both() && pair.before->tier != pair.after->tier) {
    title << " [" << tier_name(describe(*pair.before).tier) << " -> " << tier_name(latest.tier) << ']';
  } else if (!latest.tier.empty()) {
    title << " [" << latest.tier << ']';
  }
  return title.str();
}

std::span<const PairPrinter::Row> PairPrinter::rows(const MethodPair& pair) {
  const ListingDiff& diff = differ_.diff(pair);
  std::string_view olds = print_lines(before_, diff.before);
  std::string_view news = print_lines(after_, diff.after);
  rows_.clear();
  for (const Change change : diff.changes) {
    const std::string_view old_line = change != Change::added ? take_line(olds) : "";
    rows_.push_back({change, change != Change::removed ? take_line(news) : old_line});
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

// The data of pages/diff.js. For each metric it has the summary that the text would have with that `--metric`.

#include "report/diff/diff_report.h"
#include "report/diff/summary.h"
#include "report/page_parts.h"

#include <embedded/diff_css.h>
#include <embedded/diff_js.h>
#include <embedded/diff_sides_js.h>

#include <algorithm>
#include <memory>

namespace r2rscope {
namespace {

class DiffPageWriter {
public:
  DiffPageWriter(Sink& sink, const DiffView& view)
      : sink_(sink), view_(view), comparison_(view.comparison()), methods_(comparison_.unequal()),
        is_listed_(methods_.size(), view.listings >= methods_.size()) {}

  void write() {
    sink_.string({"base"}, view_.result.base_path);
    sink_.string({"new"}, view_.result.new_path);
    sink_.string({"metric"}, names_of(view_.result.first_metric()).option);
    write_files();
    write_metrics();
    list_most_changed();
    write_methods();
    write_listings();
  }

private:
  size_t file_of(size_t method) const {
    return comparison_.has_many_files() ? comparison_.file_index(methods_[method].pair.latest()) : 0;
  }

  void write_files() {
    static constexpr Key files_key{"files", ""};
    PageRow files(sink_, files_key);
    for (const FileDifference& file : comparison_.files()) {
      files << file.name;
    }
  }

  void write_metrics() {
    static constexpr Key metrics_key{"metrics", ""};
    const Sink::Scope metrics = sink_.list(metrics_key);
    for (const Metric metric : metrics_) {
      const DiffSummary summary = summarize_whole(view_.result, metric);
      const Sink::Scope record = sink_.item(Layout::paragraph);
      sink_.string({"option"}, names_of(metric).option);
      sink_.string({"label"}, names_of(metric).label);
      describe_packed(sink_, {"summary"}, [&](Sink& inner) { write_summary(inner, summary); });
      for (const Ranking& ranking : summary.rankings) {
        if (view_.lists_leaders && ranking.subject == Ranking::Subject::methods) {
          list_leaders(ranking);
        }
      }
    }
  }

  static void write_rows(Sink& sink, const Key& key, std::span<const SummaryRow> rows) {
    const Sink::Scope list = sink.list(key);
    for (const SummaryRow& row : rows) {
      PageRow(sink) << row.name << row.growth.before << row.growth.after;
    }
  }

  static void write_ranking(Sink& sink, const Ranking& ranking) {
    static constexpr Key methods_key{"methods", ""};
    const Sink::Scope record = sink.item(Layout::block);
    sink.string({"title"}, ranking.title);
    sink.flag({"has_numbers"}, ranking.has_numbers);
    sink.flag({"is_reordering"}, ranking.is_reordering);
    if (ranking.subject == Ranking::Subject::methods) {
      PageRow methods(sink, methods_key);
      for (const SummaryRow& row : ranking.rows) {
        methods << row.index;
      }
    } else {
      sink.flag({"is_of_files"}, ranking.subject == Ranking::Subject::files);
      write_rows(sink, {"rows"}, ranking.rows);
    }
  }

  static void write_summary(Sink& sink, const DiffSummary& summary) {
    static constexpr Key sentences_key{"sentences", ""};
    static constexpr Key failures_key{"failures", ""};
    static constexpr Key rankings_key{"rankings", ""};
    const Sink::Scope record = sink.record(Sink::no_key);
    write_rows(sink, {"totals"}, summary.totals);
    for (const auto& [key, sentences] :
         {std::pair(&sentences_key, &summary.sentences), std::pair(&failures_key, &summary.failures)}) {
      PageRow row(sink, *key);
      for (const std::string& sentence : *sentences) {
        row << sentence;
      }
    }
    const Sink::Scope rankings = sink.list(rankings_key);
    for (const Ranking& ranking : summary.rankings) {
      write_ranking(sink, ranking);
    }
  }

  /// Those that the text would show, and the one that the page opens when a file is chosen.
  void list_leaders(const Ranking& ranking) {
    std::vector<bool> has_leader(std::max<size_t>(comparison_.files().size(), 1));
    for (size_t place = 0; place < ranking.rows.size(); ++place) {
      const size_t method = ranking.rows[place].index;
      if (place < view_.top || !has_leader[file_of(method)]) {
        is_listed_[method] = has_leader[file_of(method)] = true;
      }
    }
  }

  void list_most_changed() {
    const std::vector<bool> is_chosen = view_.result.choose_listings(view_.listings);
    size_t difference = 0;
    for (size_t method = 0; method < methods_.size(); ++method) {
      if (methods_[method].likeness == Likeness::different && is_chosen[difference++]) {
        is_listed_[method] = true;
      }
    }
    for (size_t method = 0; method < methods_.size(); ++method) {
      if (is_listed_[method]) {
        listed_.push_back(method);
      }
    }
  }

  static std::string_view status_of(const UnequalPair& method) {
    if (method.likeness != Likeness::different) {
      return method.likeness == Likeness::same ? "same" : "unchecked";
    }
    return method.pair.is_il_only() && method.pair.is_in_both() ? "il" : fate_name(method.pair.fate());
  }

  void write_method(Sink& sink, size_t index, PairPrinter& printer) const {
    const MethodPair& pair = methods_[index].pair;
    const PairPrinter::Names names = printer.names(pair);
    PageRow row(sink);
    describe_page_name(sink, Sink::no_key, names.name, printer.short_name(pair));
    row << names.tiers() << names.base_name.value_or("") << file_of(index) << status_of(methods_[index])
        << (is_listed_[index] ? std::ranges::lower_bound(listed_, index) - listed_.begin() : -1);
    for (const Metric metric : metrics_) {
      const Growth growth = pair.growth(metric);
      row << growth.before << growth.after;
    }
  }

  void write_methods() {
    static constexpr Key methods_key{"methods", ""};
    const Sink::Scope list = sink_.list(methods_key);
    write_packed(methods_.size(), 2048,
                 [&](Sink& sink, size_t index, PairPrinter& printer) { write_method(sink, index, printer); });
  }

  void write_listings() {
    static constexpr Key listings_key{"listings", ""};
    const Sink::Scope list = sink_.list(listings_key);
    write_packed(listed_.size(), 64, [&](Sink& sink, size_t index, PairPrinter& printer) {
      const Sink::Scope lines = sink.list(Sink::no_key);
      for (const PairPrinter::Row& row : printer.rows(methods_[listed_[index]].pair)) {
        sink.text(Sink::no_key, static_cast<char>(row.change), row.text);
      }
    });
  }

  void write_packed(size_t count, size_t in_chunk, const std::function<void(Sink&, size_t, PairPrinter&)>& write_item) {
    const PackedItems items{count, in_chunk, comparison_.request().jobs};
    describe_packed_items(sink_, items, Diagnostics::unreported(), [&]() -> ItemDescriber {
      return [&, printer = std::make_shared<PairPrinter>(comparison_)](Sink& sink, size_t index, Diagnostics&) {
        write_item(sink, index, *printer);
      };
    });
  }

  Sink& sink_;
  const DiffView& view_;
  const Comparison& comparison_;
  std::span<const UnequalPair> methods_;
  std::vector<Metric> metrics_ = view_.result.known_metrics();
  std::vector<bool> is_listed_;
  /// The methods that have listings, in order.
  std::vector<size_t> listed_;
};

} // namespace

HtmlPage diff_page(std::string title) {
  return page_of_parts(std::move(title), embedded::diff_css, {embedded::diff_sides_js, embedded::diff_js});
}

void describe_diff_page(Sink& sink, const DiffView& view) { DiffPageWriter(sink, view).write(); }

} // namespace r2rscope

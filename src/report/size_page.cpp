#include "report/size_page.h"

#include "analysis/listing/lister.h"
#include "base/base64.h"
#include "base/deflate.h"
#include "base/ordered_map.h"
#include "base/pieces.h"
#include "os/processors.h"
#include "output/text_listing.h"

#include <embedded/d3_hierarchy_js.h>
#include <embedded/treemap_css.h>
#include <embedded/treemap_js.h>

#include <memory>
#include <utility>

namespace r2rscope {
namespace {

constexpr Key packed_key{"packed", ""};

/// The listings of a run of methods, each ended by a form feed, which no name can hold.
struct ListingChunk {
  size_t count = 0;
  Text text;
  std::string packed;
  Diagnostics problems;

  void fill(std::span<const Method> methods, Lister& lister) {
    count = methods.size();
    text.clear();
    for (const Method& method : methods) {
      if (const Listing* listing = lister.list(method, problems)) {
        // Addresses and bytes would make the page twice the size.
        print_listing(text, *listing, "", {.naked = true});
      }
      text << '\f';
    }
    packed = concat(Base64{deflate(text.view())});
  }
};

} // namespace

HtmlPage size_page(std::string title) {
  return {std::move(title), {embedded::treemap_css}, {embedded::d3_hierarchy_js, embedded::treemap_js}};
}

Sink::Scope begin_packed_listings(Sink& sink) {
  static constexpr Key listings_key{"listings", ""};
  return sink.list(listings_key);
}

void describe_packed_listings(Sink& sink, const CodeSource& image, unsigned jobs, Diagnostics& diagnostics) {
  static constexpr Key count_key{"count", ""};
  const Pieces<const Method> pieces{image.methods().all(), 256};
  const auto make_worker = [&] {
    return [&, lister = std::make_unique<Lister>(image, ListingOptions{.disassembler = {.hides_addresses = true}})](
               size_t piece, ListingChunk& chunk) { chunk.fill(pieces[piece], *lister); };
  };
  ordered_map<ListingChunk>({pieces.count(), thread_count(jobs)}, make_worker,
                            [&](size_t /*piece*/, ListingChunk& chunk) {
                              const Sink::Scope record = sink.item(Layout::paragraph);
                              sink.number(count_key, static_cast<int64_t>(chunk.count));
                              sink.string(packed_key, chunk.packed);
                              sink.flush_if_large();
                              diagnostics.absorb(chunk.problems);
                            });
}

void describe_packed_groups(Sink& sink, const SizeResult& result, bool has_listings) {
  StringOutput json;
  const std::unique_ptr<Sink> inner = make_sink(json, {.format = Format::json});
  {
    const Sink::Scope document = inner->record(Sink::no_key);
    describe_size_totals(*inner, result);
    describe_size_groups(*inner, result, has_listings);
  }
  inner->flush();
  sink.text(packed_key, Base64{deflate(json.contents())});
}

} // namespace r2rscope

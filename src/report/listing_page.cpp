#include "report/listing_page.h"

#include "report/code_view.h"
#include "report/keys.h"
#include "report/page_parts.h"

#include <embedded/listing_css.h>
#include <embedded/listing_js.h>

#include <map>
#include <memory>

namespace r2rscope {

HtmlPage listing_page() { return page_of_parts("listing", embedded::listing_css, {embedded::listing_js}); }

void describe_listing_page(Sink& sink, const MethodSelection& selection, const ListingOptions& options,
                           const SinkOptions& view, Diagnostics& diagnostics) {
  static constexpr Key has_addresses_key{"has_addresses", ""};
  static constexpr Key bytes_key{"has_bytes", ""};
  const bool has_bytes = view.instruction_bytes && !view.naked;
  sink.flag(has_addresses_key, !view.naked);
  sink.flag(bytes_key, has_bytes);

  Callees callees;
  std::map<const CodeSource*, int64_t> first_numbers;
  int64_t count = 0;
  for (const MethodSelection::OfImage& part : selection.images) {
    callees.add(*part.image, part.methods);
    first_numbers[part.image] = count;
    count += std::ssize(part.methods);
  }

  const Sink::Scope list = sink.list(key::methods);
  describe_each_image(sink, selection, diagnostics, [&](const MethodSelection::OfImage& part) -> MethodDescriber {
    return [&, maker = std::make_shared<SideBySideMaker>(*part.image, options)](Sink& fork, const Method& method,
                                                                                Diagnostics& problems) {
      if (const SideBySide* made = maker->make(method, problems)) {
        const Sink::Scope record = fork.item(Layout::paragraph);
        fork.number(key::index, first_numbers.at(part.image) + (&method - part.methods.data()));
        describe_page_name(fork, key::name, made->listing->name, shorten(*made->listing->declaration));
        fork.string(key::member, part.member);
        describe_code_view(fork, *made, {!view.naked, has_bytes, &callees, part.image});
      }
    };
  });
}

} // namespace r2rscope

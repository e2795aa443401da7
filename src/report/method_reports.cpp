#include "report/method_reports.h"

#include "analysis/lister.h"
#include "image/method_reader.h"
#include "report/keys.h"
#include "report/method_dump.h"
#include "report/method_loop.h"

#include <array>
#include <memory>

namespace r2rscope {
namespace {

/// Calls `describe(sink, body, diagnostics)` for each method that can be read.
template <class Describe>
void describe_bodies(Sink& sink, const MethodSelection& selection, MethodParts parts, Diagnostics& diagnostics,
                     const Describe& describe) {
  describe_in_parallel(sink, selection.methods, selection.jobs, diagnostics, [&]() -> MethodDescriber {
    return [&, reader = std::make_shared<MethodReader>(selection.image)](Sink& part, const Method& method,
                                                                         Diagnostics& problems) {
      if (const MethodBody* body = reader->read(method, parts, problems)) {
        describe(part, *body, problems);
      }
    };
  });
}

} // namespace

void describe_method_list(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) {
  static constexpr Key functions_key{"function_count", "Functions"};
  static constexpr auto columns =
      std::to_array<TableColumn>({{&key::rva, -10}, {&key::size, 7}, {&key::token, -10}, {&key::name, 0}});
  const Sink::Scope table = sink.table(key::methods, columns);
  describe_bodies(sink, selection, {.debug = false, .gc = false, .fixups = false}, diagnostics,
                  [&](Sink& part, const MethodBody& body, Diagnostics&) {
                    const Sink::Scope row = part.item(Layout::paragraph);
                    part.string(key::name, body.name.view());
                    part.text(key::token, body.token);
                    part.address(key::rva, body.rva);
                    part.number(key::size, body.size);
                    part.number(functions_key, static_cast<int64_t>(body.functions.size()));
                    part.string(key::assembly, selection.image.modules().name(body.module));
                  });
}

void describe_listings(Sink& sink, const MethodSelection& selection, const ListingOptions& options,
                       Diagnostics& diagnostics) {
  const Sink::Scope list = sink.list(key::methods);
  describe_in_parallel(sink, selection.methods, selection.jobs, diagnostics, [&]() -> MethodDescriber {
    return [lister = std::make_shared<Lister>(selection.image, options)](Sink& part, const Method& method,
                                                                         Diagnostics& problems) {
      if (const Listing* listing = lister->list(method, problems)) {
        part.listing(*listing);
      }
    };
  });
}

void describe_method_tables(Sink& sink, const MethodSelection& selection, const DumpOptions& options,
                            Diagnostics& diagnostics) {
  const Sink::Scope list = sink.list(key::methods);
  const MethodParts parts{.debug = options.bounds || options.variables, .gc = options.gc, .fixups = options.fixups};
  describe_bodies(sink, selection, parts, diagnostics, [&](Sink& part, const MethodBody& body, Diagnostics& problems) {
    dump_method(part, selection.image, body, options, problems);
  });
}

} // namespace r2rscope

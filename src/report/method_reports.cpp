#include "report/method_reports.h"

#include "analysis/listing/lister.h"
#include "model/method_reader.h"
#include "report/keys.h"
#include "report/method_dump.h"
#include "report/method_loop.h"

#include <array>
#include <memory>

namespace r2rscope {
namespace {

using ImagePart = MethodSelection::OfImage;

/// Calls `describe(sink, part, body, diagnostics)` for each method that can be read.
template <class Describe>
void describe_bodies(Sink& sink, const MethodSelection& selection, MethodParts parts, Diagnostics& diagnostics,
                     const Describe& describe) {
  describe_each_image(sink, selection, diagnostics, [&](const ImagePart& part) -> MethodDescriber {
    return [&, reader = std::make_shared<MethodReader>(*part.image)](Sink& fork, const Method& method,
                                                                     Diagnostics& problems) {
      if (const MethodBody* body = reader->read(method, parts, problems)) {
        describe(fork, part, *body, problems);
      }
    };
  });
}

} // namespace

void describe_each_image(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics,
                         const std::function<MethodDescriber(const ImagePart&)>& make_describer) {
  for (const ImagePart& part : selection.images) {
    Diagnostics of_image;
    describe_in_parallel(sink, part.methods, selection.jobs, of_image, [&] { return make_describer(part); });
    diagnostics.absorb(of_image, part.member);
  }
}

void describe_method_row(Sink& sink, const ImagePart& part, const MethodBody& body) {
  static constexpr Key functions_key{"function_count", "Functions"};
  sink.string(key::name, body.name.view());
  sink.text(key::token, body.token);
  sink.address(key::rva, body.rva);
  sink.number(key::size, body.size);
  sink.number(functions_key, static_cast<int64_t>(body.functions.size()));
  sink.string(key::assembly, part.image->modules().name(body.module));
  if (part.image->traits().is_of_process) {
    sink.string(key::tier, body.texts.view(body.tier));
  }
  if (!part.member.empty()) {
    sink.string(key::member, part.member);
  }
}

void describe_method_list(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) {
  static constexpr auto columns = std::to_array<TableColumn>(
      {{&key::member, -32}, {&key::rva, -10}, {&key::size, 7}, {&key::token, -10}, {&key::name, 0}});
  static constexpr auto capture_columns = std::to_array<TableColumn>(
      {{&key::rva, -10}, {&key::size, 7}, {&key::token, -10}, {&key::tier, -18}, {&key::name, 0}});
  const ImagePart& first = selection.images.front();
  const Sink::Scope table = sink.table(key::methods, first.image->traits().is_of_process
                                                         ? capture_columns
                                                         : std::span(columns).subspan(first.member.empty() ? 1 : 0));
  describe_bodies(sink, selection, {.debug = false, .gc = false, .fixups = false, .unwind = false}, diagnostics,
                  [&](Sink& fork, const ImagePart& part, const MethodBody& body, Diagnostics&) {
                    const Sink::Scope row = fork.item(Layout::paragraph);
                    describe_method_row(fork, part, body);
                  });
}

void describe_listings(Sink& sink, const MethodSelection& selection, const ListingOptions& options,
                       Diagnostics& diagnostics) {
  const Sink::Scope list = sink.list(key::methods);
  describe_each_image(sink, selection, diagnostics, [&](const ImagePart& part) -> MethodDescriber {
    return [&, lister = std::make_shared<Lister>(*part.image, options)](Sink& fork, const Method& method,
                                                                        Diagnostics& problems) {
      if (const Listing* listing = lister->list(method, problems)) {
        fork.listing(*listing, part.member);
      }
    };
  });
}

void describe_method_tables(Sink& sink, const MethodSelection& selection, const DumpOptions& options,
                            Diagnostics& diagnostics) {
  const Sink::Scope list = sink.list(key::methods);
  const MethodParts parts{.debug = options.bounds || options.variables || options.lines,
                          .gc = options.gc || !options.gc_states.empty(),
                          .fixups = options.fixups};
  describe_bodies(sink, selection, parts, diagnostics,
                  [&](Sink& fork, const ImagePart& part, const MethodBody& body, Diagnostics& problems) {
                    dump_method(fork, part, body, options, problems);
                  });
}

} // namespace r2rscope

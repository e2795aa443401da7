#include "report/page_parts.h"

#include "base/base64.h"
#include "base/deflate.h"
#include "base/ordered_map.h"
#include "os/processors.h"

#include <embedded/code_view_css.h>
#include <embedded/code_view_js.h>
#include <embedded/list_js.h>
#include <embedded/names_js.h>

namespace r2rscope {
namespace {

std::string pack_json(const std::function<void(Sink&)>& describe) {
  StringOutput json;
  const std::unique_ptr<Sink> inner = make_sink(json, {.format = Format::json});
  describe(*inner);
  inner->flush();
  return concat(Base64{deflate(json.contents())});
}

struct PackedChunk {
  size_t count = 0;
  std::string packed;
  Diagnostics problems;
};

} // namespace

HtmlPage page_of_parts(std::string title, std::string_view style, std::initializer_list<std::string_view> scripts) {
  HtmlPage page{std::move(title),
                {embedded::code_view_css, style},
                {embedded::names_js, embedded::list_js, embedded::code_view_js}};
  page.scripts.insert(page.scripts.end(), scripts);
  return page;
}

void describe_page_name(Sink& sink, const Key& key, std::string_view whole, const ShortName& parts) {
  PageRow row(sink, key);
  row << whole;
  if (!parts.member.empty()) {
    row << parts.owner << parts.type << parts.member << parts.tail;
    if (!parts.arguments.empty() || !parts.variant.empty()) {
      row << parts.arguments << parts.variant;
    }
  }
}

void describe_packed(Sink& sink, const Key& key, const std::function<void(Sink&)>& describe) {
  sink.string(key, pack_json(describe));
  sink.flush_if_large();
}

void describe_packed_items(Sink& sink, const PackedItems& items, Diagnostics& diagnostics,
                           const std::function<ItemDescriber()>& make_describer) {
  const auto make_worker = [&] {
    return [&, describe = make_describer()](size_t piece, PackedChunk& chunk) {
      const size_t first = piece * items.in_chunk;
      chunk.count = std::min(items.in_chunk, items.count - first);
      chunk.packed = pack_json([&](Sink& inner) {
        const Sink::Scope list = inner.list(Sink::no_key);
        for (size_t index = first; index < first + chunk.count; ++index) {
          describe(inner, index, chunk.problems);
        }
      });
    };
  };
  const Schedule schedule((items.count + items.in_chunk - 1) / items.in_chunk, thread_count(items.jobs));
  ordered_map<PackedChunk>(schedule, make_worker, [&](size_t /*piece*/, PackedChunk& chunk) {
    PageRow(sink) << chunk.count << chunk.packed;
    sink.flush_if_large();
    diagnostics.absorb(chunk.problems);
  });
}

} // namespace r2rscope

#pragma once

// What the data of every page is made of. pages/page.js and pages/names.js read these.

#include "model/short_name.h"
#include "output/html_page.h"
#include "report/method_loop.h"

#include <functional>
#include <initializer_list>
#include <string>

namespace r2rscope {

/// With the parts that all pages share, and then its own.
HtmlPage page_of_parts(std::string title, std::string_view style, std::initializer_list<std::string_view> scripts);

/// Writes lists whose members are known by their places, since a page can have millions.
class PageRow {
public:
  explicit PageRow(Sink& sink, const Key& key = Sink::no_key) : sink_(sink), list_(sink.list(key)) {}

  PageRow& operator<<(std::string_view text) {
    sink_.string(Sink::no_key, text);
    return *this;
  }
  PageRow& operator<<(std::integral auto number) {
    sink_.number(Sink::no_key, static_cast<int64_t>(number));
    return *this;
  }
  /// Nothing if there is none.
  PageRow& operator<<(std::optional<uint32_t> number) { return number ? *this << *number : *this; }

private:
  Sink& sink_;
  Sink::Scope list_;
};

void describe_page_name(Sink& sink, const Key& key, std::string_view whole, const ShortName& parts);

/// A string that holds, deflated, the one list or record that `describe` writes.
void describe_packed(Sink& sink, const Key& key, const std::function<void(Sink&)>& describe);

struct PackedItems {
  size_t count = 0;
  /// A page unpacks a whole chunk to get one item.
  size_t in_chunk = 0;
  unsigned jobs = 0;
};

/// Adds chunks to the list that is open. A describer must write exactly one member for each item.
void describe_packed_items(Sink& sink, const PackedItems& items, Diagnostics& diagnostics,
                           const std::function<ItemDescriber()>& make_describer);

} // namespace r2rscope

#include "output/sink.h"

#include "output/csv_sink.h"
#include "output/json_sink.h"
#include "output/text_sink.h"

#include <algorithm>
#include <array>

namespace r2rscope {

void Sink::property(const Property& property) {
  switch (property.kind) {
  case Property::Kind::number: number(*property.key, property.value); break;
  case Property::Kind::flag: flag(*property.key, property.value != 0); break;
  case Property::Kind::string: string(*property.key, property.text); break;
  case Property::Kind::described_number: described(*property.key, property.value, property.text); break;
  }
}

void Sink::flags(const Key& key, NamedFlags flags) {
  const Scope names = list(key, Layout::line);
  for_each_flag(flags, [&](Named flag) { text(no_key, flag); });
}

void Sink::flush() {
  if (output_ != nullptr) {
    output_->write(out_.view());
    out_.clear();
  }
}

void Sink::take_from(Sink& fork, size_t skip) {
  const std::string_view taken = fork.out_.view().substr(skip);
  if (output_ != nullptr) {
    flush();
    output_->write(taken);
  } else {
    out_ << taken;
  }
  fork.out_.clear();
}

Format format_named(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>({"text", "json", "dasm", "html", "markdown", "csv"});
  const auto* found = std::ranges::find(names, name);
  return found != names.end() ? static_cast<Format>(found - names.begin()) : Format::text;
}

std::unique_ptr<Sink> make_sink(Output& output, const SinkOptions& options) {
  switch (options.format) {
  case Format::json: return make_json_sink(output, options);
  case Format::csv: return make_csv_sink(output);
  case Format::text:
  case Format::dasm:
  case Format::html:
  case Format::markdown: break;
  }
  return make_text_sink(output, options);
}

} // namespace r2rscope

#include "report/profile/profile_report.h"

#include "base/escape.h"
#include "report/keys.h"

#include <algorithm>
#include <ranges>

namespace r2rscope {
namespace {

constexpr Key profile_self_key{"self", "Self"};
constexpr Key profile_total_key{"total", "Total"};
constexpr Key profile_samples_key{"samples", "Samples"};

void put_count(Sink& sink, const Key& key, uint64_t count) { sink.number(key, static_cast<int64_t>(count)); }

template <class Row> std::span<const Row> first_rows(const std::vector<Row>& rows, size_t top) {
  return std::span(rows).first(std::min(top, rows.size()));
}

void describe_functions(Sink& sink, const Profile& profile, size_t top) {
  static constexpr Key functions_key{"functions", ""};
  const Sink::Scope list = sink.list(functions_key);
  const std::vector<uint32_t> order = profile.ranked_by(&Profile::Function::self);
  for (const uint32_t index : first_rows(order, top)) {
    const Profile::Function& function = profile.functions[index];
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.string(key::name, function.name);
    if (!function.library.empty()) {
      sink.string({"library"}, function.library);
    }
    put_count(sink, profile_self_key, function.self);
    put_count(sink, profile_total_key, function.total);
    put_count(sink, {"inlined"}, function.inlined);
  }
}

void describe_lines(Sink& sink, const Profile& profile, size_t top) {
  static constexpr Key lines_key{"lines", ""};
  const Sink::Scope list = sink.list(lines_key);
  for (const Profile::Line& line : first_rows(profile.lines, top)) {
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.string({"file"}, line.file);
    sink.number({"line"}, line.line);
    sink.string({"function"}, profile.functions[line.function].name);
    put_count(sink, profile_self_key, line.self);
  }
}

void describe_bodies(Sink& sink, const Profile& profile, size_t top) {
  static constexpr Key bodies_key{"bodies", ""};
  const Sink::Scope list = sink.list(bodies_key);
  for (const Profile::Body& body : first_rows(profile.bodies, top)) {
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.string(key::name, profile.functions[body.function].name);
    sink.string(key::tier, body.tier);
    put_count(sink, {"address"}, profile.source->compilation_of(*body.method).value_or(Compilation{}).address);
    put_count(sink, profile_self_key, body.self);
  }
}

std::string seconds_text(uint64_t milliseconds) {
  return concat(milliseconds / 1000, '.', milliseconds / 100 % 10, milliseconds / 10 % 10, " s");
}

std::string function_label(const Profile::Function& function) {
  if (function.inlined > 0) {
    return concat(function.name, function.inlined == function.total ? "  (inlined)" : "  (partly inlined)");
  }
  const bool names_library = function.library.empty() || function.name.starts_with(function.library);
  return names_library ? function.name : concat(function.name, "  (", function.library, ')');
}

void tabulate_parts(Sink& sink, const Profile& profile) {
  static constexpr Key title{"", "By kind of code"};
  static constexpr Key share_key{"", "Share"};
  static constexpr Key part_key{"", "Code"};
  static constexpr auto columns = std::to_array<TableColumn>({{&share_key, 6}, {&profile_samples_key, 8}, {&part_key}});
  const Sink::Scope table = sink.table(title, columns);
  for (const Profile::Part& part : profile.parts) {
    const Sink::Scope row = sink.item(Layout::line);
    sink.text(share_key, Share{part.samples, profile.samples->total});
    put_count(sink, profile_samples_key, part.samples);
    sink.string(part_key, part.name);
  }
}

void tabulate_functions(Sink& sink, const Key& title, const Profile& profile, std::span<const uint32_t> functions) {
  static constexpr auto columns =
      std::to_array<TableColumn>({{&profile_self_key, 6}, {&profile_total_key, 8}, {&key::method}});
  const Sink::Scope table = sink.table(title, columns);
  for (const uint32_t index : functions) {
    const Profile::Function& function = profile.functions[index];
    const Sink::Scope row = sink.item(Layout::line);
    sink.text(profile_self_key, Share{function.self, profile.samples->total});
    sink.text(profile_total_key, Share{function.total, profile.samples->total});
    sink.string(key::method, function_label(function));
  }
}

void tabulate_lines(Sink& sink, const Profile& profile, size_t top) {
  static constexpr Key title{"", "Hottest lines"};
  static constexpr Key line_key{"", "Line"};
  static constexpr auto columns =
      std::to_array<TableColumn>({{&profile_self_key, 6}, {&line_key, -24}, {&key::method}});
  const Sink::Scope table = sink.table(title, columns);
  for (const Profile::Line& line : first_rows(profile.lines, top)) {
    const Sink::Scope row = sink.item(Layout::line);
    sink.text(profile_self_key, Share{line.self, profile.samples->total});
    sink.text(line_key, line.file, ':', line.line);
    sink.string(key::method, profile.functions[line.function].name);
  }
}

} // namespace

std::string profile_summary(const Profile& profile) {
  const Samples& samples = *profile.samples;
  return concat(samples.total, samples.total == 1 ? " sample of " : " samples of ", Escaped{samples.event}, " at ",
                samples.frequency, " Hz, and ", samples.lost,
                " lost: ", seconds_text(samples.milliseconds_of(samples.total)), " of processor time in ",
                seconds_text(samples.milliseconds), samples.has_kernel ? "" : ", without the kernel's");
}

std::vector<uint32_t> hottest_functions(const Profile& profile) {
  std::vector<uint32_t> order = profile.ranked_by(&Profile::Function::self);
  std::erase_if(order, [&](uint32_t index) { return profile.functions[index].self == 0; });
  return order;
}

std::vector<uint32_t> hottest_managed_methods(const Profile& profile) {
  std::vector<uint32_t> order = profile.ranked_by(&Profile::Function::total);
  std::erase_if(order, [&](uint32_t index) { return profile.functions[index].kind.has_value(); });
  return order;
}

void describe_profile(Sink& sink, const Profile& profile, size_t top) {
  static constexpr Key parts_key{"parts", ""};
  const Samples& samples = *profile.samples;
  put_count(sink, profile_samples_key, samples.total);
  put_count(sink, {"lost"}, samples.lost);
  sink.number({"frequency"}, samples.frequency);
  sink.string({"event"}, samples.event);
  sink.flag({"kernel"}, samples.has_kernel);
  put_count(sink, {"milliseconds"}, samples.milliseconds);
  {
    const Sink::Scope list = sink.list(parts_key);
    for (const Profile::Part& part : profile.parts) {
      const Sink::Scope record = sink.item(Layout::paragraph);
      sink.string(key::name, part.name);
      put_count(sink, profile_samples_key, part.samples);
    }
  }
  describe_functions(sink, profile, top);
  describe_lines(sink, profile, top);
  describe_bodies(sink, profile, top);
}

void describe_profile_tables(Sink& sink, const Profile& profile, size_t top) {
  static constexpr Key by_self{"", "Hottest methods, by their own time"};
  static constexpr Key by_total{"", "Hottest managed methods, with what they call"};
  sink.verbatim(profile_summary(profile) + "\n\n");
  tabulate_parts(sink, profile);
  tabulate_functions(sink, by_self, profile, first_rows(hottest_functions(profile), top));
  tabulate_functions(sink, by_total, profile, first_rows(hottest_managed_methods(profile), top));
  tabulate_lines(sink, profile, top);
  sink.verbatim(concat(profile_caveat[0], '\n', profile_caveat[1], '\n'));
}

} // namespace r2rscope

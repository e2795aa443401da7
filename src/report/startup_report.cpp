#include "report/startup_report.h"

#include "analysis/startup/cause.h"
#include "output/markdown.h"
#include "report/keys.h"

#include <algorithm>
#include <array>

namespace r2rscope {

namespace {

constexpr Key jit_time_key{"milliseconds", "ms"};
constexpr Key jit_count_key{"count", "Bodies"};
constexpr Key cause_key{"cause", "Cause"};
constexpr Key cause_meaning_key{"meaning", "Meaning"};
constexpr Key remedy_key{"remedy", "Remedy"};

void describe_time(Sink& sink, const Key& key, uint64_t nanoseconds) {
  sink.decimal(key, concat(Milliseconds{nanoseconds}));
}

void describe_cost(Sink& sink, const JitCost& cost) {
  sink.number(jit_count_key, static_cast<int64_t>(cost.count));
  describe_time(sink, jit_time_key, cost.nanoseconds);
}

std::span<const Startup::Group> first_groups(const std::vector<Startup::Group>& groups, size_t top) {
  return std::span(groups).first(std::min(top, groups.size()));
}

std::string summary_of(const Startup& startup) {
  return concat("The JIT delayed start-up with ", startup.total.count, startup.total.count == 1 ? " body" : " bodies",
                " in ", Milliseconds{startup.total.nanoseconds}, " ms, of which ",
                Milliseconds{startup.on_main_thread.nanoseconds}, " ms on the main thread.");
}

void describe_ranking(Sink& sink, const Key& key, std::span<const Startup::Group> groups) {
  static constexpr auto columns =
      std::to_array<TableColumn>({{&jit_time_key, 10}, {&jit_count_key, 7}, {&key::name, 0}});
  const Sink::Scope table = sink.table(key, columns);
  for (const Startup::Group& group : groups) {
    const Sink::Scope row = sink.item(Layout::paragraph);
    sink.string(key::name, group.name);
    describe_cost(sink, group.cost);
  }
}

void describe_rankings(Sink& sink, const StartupView& view) {
  static constexpr Key assemblies_key{"assemblies", "By assembly"};
  static constexpr Key generics_key{"generics", "By generic definition"};
  describe_ranking(sink, assemblies_key, first_groups(view.startup->assemblies, view.top));
  describe_ranking(sink, generics_key, first_groups(view.startup->generics, view.top));
}

void describe_causes(Sink& sink, const Startup& startup) {
  static constexpr Key causes_key{"causes", "By cause"};
  static constexpr Key delays_key{"delays_startup", ""};
  static constexpr auto columns = std::to_array<TableColumn>(
      {{&jit_time_key, 10}, {&jit_count_key, 7}, {&cause_key, -23}, {&cause_meaning_key, 0}});
  const Sink::Scope table = sink.table(causes_key, columns);
  for (const Startup::Group& group : startup.causes) {
    const Sink::Scope row = sink.item(Layout::paragraph);
    const CauseText text = text_of_cause(group.name);
    sink.string(cause_key, group.name);
    describe_cost(sink, group.cost);
    sink.flag(delays_key, delays_startup(group.name));
    sink.string(cause_meaning_key, text.meaning);
    sink.string(remedy_key, text.remedy);
  }
}

void describe_remedy(Sink& sink, const Startup::Group& group) {
  static constexpr Key example_key{"", "Costliest"};
  static constexpr Key detail_key{"", "Detail"};
  const Key heading_key{"", group.name};
  const Sink::Scope record = sink.record(heading_key, Layout::paragraph);
  sink.string(example_key, group.example->name);
  if (!group.example->detail.empty()) {
    sink.string(detail_key, group.example->detail);
  }
  sink.string(remedy_key, text_of_cause(group.name).remedy);
}

void describe_compilation(Sink& sink, const Startup::Body& body) {
  static constexpr Key tier_key{"tier", ""};
  static constexpr Key assembly_key{"assembly", ""};
  static constexpr Key thread_key{"thread", ""};
  static constexpr Key start_key{"started_at", ""};
  static constexpr Key detail_key{"detail", ""};
  sink.flush_if_large();
  const Sink::Scope record = sink.item(Layout::paragraph);
  sink.string(key::name, body.name);
  sink.string(assembly_key, body.assembly);
  sink.string(tier_key, body.tier);
  sink.number(thread_key, body.record->thread);
  describe_time(sink, start_key, body.record->start);
  describe_time(sink, jit_time_key, body.record->duration);
  sink.string(cause_key, body.cause);
  if (!body.detail.empty()) {
    sink.string(detail_key, body.detail);
  }
}

void print_markdown_cost(Text& out, const Startup::Group& group) {
  out << "| " << Milliseconds{group.cost.nanoseconds} << " | " << group.cost.count << " | " << MarkdownCell{group.name}
      << " |";
}

void print_markdown_ranking(Text& out, std::string_view heading, std::span<const Startup::Group> groups) {
  if (!groups.empty()) {
    out << "\n| ms | Bodies | " << heading << " |\n|--:|--:|---|\n";
  }
  for (const Startup::Group& group : groups) {
    print_markdown_cost(out, group);
    out << '\n';
  }
}

} // namespace

void describe_startup(Sink& sink, const StartupView& view) {
  static constexpr Key summary_key{"summary", ""};
  static constexpr Key main_thread_key{"main_thread_milliseconds", ""};
  static constexpr Key left_out_key{"left_out", ""};
  static constexpr Key passes_key{"passes", ""};
  const Startup& startup = *view.startup;
  {
    const Sink::Scope summary = sink.record(summary_key);
    describe_cost(sink, startup.total);
    describe_time(sink, main_thread_key, startup.on_main_thread.nanoseconds);
    sink.number(left_out_key, startup.run.left_out);
    sink.flag(passes_key, view.failures.empty());
  }
  describe_causes(sink, startup);
  describe_rankings(sink, view);
  const Sink::Scope methods = sink.list(key::methods);
  for (const Startup::Body& body : startup.bodies) {
    describe_compilation(sink, body);
  }
}

void describe_startup_tables(Sink& sink, const StartupView& view) {
  sink.verbatim(summary_of(*view.startup) + "\n\n");
  describe_causes(sink, *view.startup);
  for (const Startup::Group& group : view.startup->causes) {
    if (delays_startup(group.name)) {
      describe_remedy(sink, group);
    }
  }
  describe_rankings(sink, view);
}

void print_startup_markdown(Sink& sink, const StartupView& view) {
  Text out;
  out << "### JIT compilation at start-up\n\n" << summary_of(*view.startup) << '\n';
  for (const std::string& failure : view.failures) {
    out << "\n**Failed:** " << failure << ".\n";
  }
  out << "\n| ms | Bodies | Cause | Remedy |\n|--:|--:|---|---|\n";
  for (const Startup::Group& group : view.startup->causes) {
    print_markdown_cost(out, group);
    out << ' ' << text_of_cause(group.name).remedy << " |\n";
  }
  print_markdown_ranking(out, "Assembly", first_groups(view.startup->assemblies, view.top));
  print_markdown_ranking(out, "Generic definition", first_groups(view.startup->generics, view.top));
  sink.verbatim(out.view());
}

} // namespace r2rscope

#include "report/profile/profile_page.h"

#include "report/code_view.h"
#include "report/page_parts.h"
#include "report/profile/profile_report.h"
#include "sources/capture/stored_names.h"

#include <embedded/d3_flame_graph_js.h>
#include <embedded/flame_graph_js.h>
#include <embedded/profile_css.h>
#include <embedded/profile_js.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <unordered_map>

namespace r2rscope {
namespace {

/// What a frame's colour tells.
std::string_view frame_kind(const Profile::Function& function) {
  if (!function.kind) {
    return "managed";
  }
  switch (*function.kind) {
  case SymbolKind::stub:
  case SymbolKind::runtime:
  case SymbolKind::gc:
  case SymbolKind::jit: return "runtime";
  case SymbolKind::kernel: return "kernel";
  default: return "native";
  }
}

class ProfilePageWriter {
public:
  ProfilePageWriter(Sink& sink, const Profile& profile) : sink_(sink), profile_(profile) {}

  void write() {
    const Sink::Scope record = sink_.record(Sink::no_key);
    write_functions();
    write_calls();
    write_threads();
    write_ranking({"by_self"}, hottest_functions(profile_));
    write_ranking({"by_total"}, hottest_managed_methods(profile_));
    write_rows({"stacks"}, profile_.stacks,
               [](PageRow& row, const Profile::Stack& stack) { row << stack.call << stack.samples << stack.thread; });
    write_rows({"bodies"}, profile_.bodies,
               [](PageRow& row, const Profile::Body& body) { row << body.function << body.tier << body.self; });
    write_rows({"lines"}, profile_.lines, [](PageRow& row, const Profile::Line& line) {
      row << line.function << line.file << line.line << line.self;
    });
    write_rows({"parts"}, profile_.parts,
               [](PageRow& row, const Profile::Part& part) { row << part.name << part.samples; });
  }

private:
  void write_rows(const Key& key, const auto& items, const auto& write_row) {
    const Sink::Scope list = sink_.list(key);
    for (const auto& item : items) {
      PageRow row(sink_);
      write_row(row, item);
    }
  }

  void write_functions() {
    std::unordered_map<const Method*, size_t> body_indices;
    for (size_t index = 0; index < profile_.bodies.size(); ++index) {
      body_indices.emplace(profile_.bodies[index].method, index);
    }
    write_rows({"functions"}, profile_.functions, [&](PageRow& row, const Profile::Function& function) {
      // A native symbol is shown whole.
      describe_page_name(sink_, Sink::no_key, function.name,
                         function.kind ? ShortName{} : shorten_stored_name(function.name));
      row << function.library << frame_kind(function) << function.self << function.total << function.inlined;
      for (const Method* body : function.bodies) {
        if (const auto found = body_indices.find(body); found != body_indices.end()) {
          row << found->second;
        }
      }
    });
  }

  void write_calls() {
    static constexpr Key calls_key{"calls", ""};
    static constexpr Key caller_key{"caller", ""};
    static constexpr Key frame_key{"frame", ""};
    const Sink::Scope record = sink_.record(calls_key);
    {
      PageRow callers(sink_, caller_key);
      for (const Profile::Call& call : profile_.calls) {
        callers << (call.caller != Profile::none ? int64_t{call.caller} : -1);
      }
    }
    PageRow frames(sink_, frame_key);
    for (const Profile::Call& call : profile_.calls) {
      frames << (int64_t{call.function} * 2) + (call.is_inlined ? 1 : 0);
    }
  }

  /// The busiest first.
  void write_threads() {
    const std::vector<Samples::Thread>& threads = profile_.samples->threads;
    std::vector<uint64_t> samples(threads.size());
    for (const Profile::Stack& stack : profile_.stacks) {
      samples[stack.thread] += stack.samples;
    }
    std::vector<size_t> order(threads.size());
    std::iota(order.begin(), order.end(), size_t{0});
    std::ranges::stable_sort(order, std::greater(), [&](size_t thread) { return samples[thread]; });
    write_rows({"threads"}, order, [&](PageRow& row, size_t thread) {
      row << thread << threads[thread].id << threads[thread].name << samples[thread];
    });
  }

  void write_ranking(const Key& key, std::span<const uint32_t> functions) {
    PageRow row(sink_, key);
    for (const uint32_t function : functions) {
      row << function;
    }
  }

  Sink& sink_;
  const Profile& profile_;
};

void describe_profiled_listings(Sink& sink, const Profile& profile, const ListingOptions& options, unsigned jobs,
                                Diagnostics& diagnostics) {
  static constexpr Key listings_key{"listings", ""};
  std::vector<Method> methods;
  methods.reserve(profile.bodies.size());
  for (const Profile::Body& body : profile.bodies) {
    methods.push_back(*body.method);
  }
  Callees callees;
  callees.add(*profile.source, methods);

  const Sink::Scope list = sink.list(listings_key);
  describe_packed_items(sink, {methods.size(), 32, jobs}, diagnostics, [&]() -> ItemDescriber {
    return [&, maker = std::make_shared<SideBySideMaker>(*profile.source, options)](Sink& inner, size_t index,
                                                                                    Diagnostics& problems) {
      const Sink::Scope record = inner.item(Layout::block);
      if (const SideBySide* made = maker->make(methods[index], problems)) {
        describe_code_view(inner, *made, {.has_addresses = true, .callees = &callees, .image = profile.source});
      }
    };
  });
}

} // namespace

HtmlPage profile_page(std::string title) {
  return page_of_parts(std::move(title), embedded::profile_css,
                       {embedded::d3_flame_graph_js, embedded::flame_graph_js, embedded::profile_js});
}

void describe_profile_page(Sink& sink, const Profile& profile, const ListingOptions& options, unsigned jobs,
                           Diagnostics& diagnostics) {
  sink.number({"samples"}, static_cast<int64_t>(profile.samples->total));
  sink.string({"summary"}, profile_summary(profile));
  sink.text({"caveat"}, profile_caveat[0], ' ', profile_caveat[1]);
  describe_packed(sink, {"profile"}, [&](Sink& inner) { ProfilePageWriter(inner, profile).write(); });
  describe_profiled_listings(sink, profile, options, jobs, diagnostics);
}

} // namespace r2rscope

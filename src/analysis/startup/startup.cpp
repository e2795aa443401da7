#include "analysis/startup/startup.h"

#include "analysis/startup/cause.h"

#include <algorithm>
#include <map>

namespace r2rscope {

namespace {

Startup::Body read_compilation(const Capture& capture, const CapturedCompilation& record) {
  const CapturedMethod& method = capture.method(record.method);
  const bool has_module = method.module - 1 < capture.modules.size();
  return {.name = capture.text(method.declaration),
          .generic = capture.text(record.generic),
          .assembly = has_module ? capture.text(capture.modules[method.module - 1].name) : "(dynamic)",
          .tier = capture.text(record.tier),
          .cause = capture.text(record.cause),
          .detail = capture.text(record.detail),
          .record = &record};
}

std::vector<Startup::Group> rank_by(const std::vector<const Startup::Body*>& bodies,
                                    std::string_view Startup::Body::* key) {
  std::map<std::string_view, Startup::Group> by_name;
  for (const Startup::Body* body : bodies) {
    Startup::Group& group = by_name.try_emplace(body->*key, Startup::Group{body->*key, {}, body}).first->second;
    group.cost.add(body->record->duration);
    group.example = body->record->duration > group.example->record->duration ? body : group.example;
  }
  std::vector<Startup::Group> groups;
  std::ranges::transform(by_name, std::back_inserter(groups), [](const auto& each) { return each.second; });
  std::ranges::stable_sort(groups, std::greater(), [](const Startup::Group& group) { return group.cost.nanoseconds; });
  return groups;
}

} // namespace

Text& operator<<(Text& out, Milliseconds time) {
  constexpr uint64_t thousand = 1000;
  const uint64_t microseconds = time.nanoseconds / thousand;
  return out << microseconds / thousand << '.' << concat(thousand + (microseconds % thousand)).substr(1);
}

/// A damaged capture must not wrap the sum around to one that passes a gate.
void JitCost::add(uint64_t duration) {
  ++count;
  nanoseconds += std::min(duration, UINT64_MAX - nanoseconds);
}

Startup::Startup(const Capture& capture, Diagnostics& diagnostics) {
  if (!capture.startup) {
    fail(Problem::wrong_input, "the capture has no times; take one with `startup --save`, or with `jit -o` and a "
                               "command but no --methods");
  }
  run = *capture.startup;
  if (const std::string_view fatal = capture.text(run.fatal_image); !fatal.empty()) {
    diagnostics.add(Problem::reference,
                    concat("the runtime ends a process over this image: ", fatal, "; publish again"));
  }
  for (const CapturedCompilation& record : capture.compilations) {
    diagnostics.attempt([&] { bodies.push_back(read_compilation(capture, record)); });
  }
  std::vector<const Body*> counted;
  std::ranges::transform(bodies, std::back_inserter(counted), [](const Body& body) { return &body; });
  causes = rank_by(counted, &Body::cause);
  std::ranges::stable_partition(causes, delays_startup, &Group::name);

  std::erase_if(counted, [](const Body* body) { return !delays_startup(body->cause); });
  for (const Body* body : counted) {
    total.add(body->record->duration);
    if (body->record->thread == 1) {
      on_main_thread.add(body->record->duration);
    }
  }
  assemblies = rank_by(counted, &Body::assembly);
  std::erase_if(counted, [](const Body* body) { return body->generic.empty(); });
  generics = rank_by(counted, &Body::generic);
}

std::vector<std::string> StartupLimits::failures(const Startup& startup) const {
  std::vector<std::string> failures;
  if (methods && startup.total.count > *methods) {
    failures.push_back(
        concat("start-up compiled ", startup.total.count, " bodies, and --max-methods allows ", *methods));
  }
  if (nanoseconds && startup.total.nanoseconds > *nanoseconds) {
    failures.push_back(concat("start-up compiled for ", Milliseconds{startup.total.nanoseconds},
                              " ms, and --max-time allows ", Milliseconds{*nanoseconds}));
  }
  return failures;
}

} // namespace r2rscope

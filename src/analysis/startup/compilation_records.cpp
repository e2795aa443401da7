#include "analysis/startup/compilation_records.h"

#include "analysis/startup/emitters.h"
#include "analysis/startup/fatal_image.h"
#include "base/escape.h"
#include "os/path.h"
#include "sources/process/reported_types.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace r2rscope {

namespace {

class CompilationRecorder {
public:
  CompilationRecorder(CodeCollector& collector, const AddressSpace& process, const StartupFacts& facts)
      : types_(collector.types()), events_(collector.events()), facts_(facts),
        causes_(types_.modules(), process, facts) {
    for (const auto& [handle, loaded] : events_.modules) {
      modules_[handle] = &loaded;
    }
    threads_.emplace(events_.modules.front().second.thread, 1);
  }

  void write(MethodRecords& methods, CaptureWriter& writer) {
    CapturedStartup startup{.was_listed = facts_.was_listed, .is_incomplete = !events_.is_complete};
    for (const TimedCompilation& compilation : events_.compilations) {
      if (is_for_tracing(compilation)) {
        ++startup.left_out;
        continue;
      }
      const MethodIdentity& method = identify(compilation.body);
      FoundCause found;
      succeeds([&] { found = explain(method, compilation); });
      const uint64_t first_event = std::min(events_.modules.front().second.time, compilation.start);
      writer.add(
          CapturedCompilation{.method = methods.find(method),
                              .tier = writer.text(compilation.body.tier),
                              .thread = threads_.try_emplace(compilation.thread, threads_.size() + 1).first->second,
                              .start = compilation.start - first_event,
                              .duration = compilation.duration,
                              .cause = writer.text(found.code),
                              .detail = writer.text(found.detail),
                              .generic = writer.text(generic_definition(method))});
    }
    if (startup.is_incomplete) {
      startup.fatal_image = writer.text(find_fatal_image(facts_.places));
    }
    writer.add(startup);
  }

private:
  /// Enabling the runtime's provider makes its EventSource describe itself, reading its attributes by reflection. From
  /// .NET 10 that is over before the app's assembly is loaded.
  bool is_for_tracing(const TimedCompilation& compilation) const {
    constexpr auto types = std::to_array<std::string_view>(
        {"System.Diagnostics.Tracing.", "System.Buffers.", "System.RuntimeType+IGenericCacheEntry"});
    const CompiledBody& body = compilation.body;
    const bool is_before_app = events_.modules.size() < 2 || compilation.start < events_.modules[1].second.time;
    return body.name.starts_with("InvokeStub_EventAttribute.") ||
           (is_before_app &&
            std::ranges::any_of(types, [&](std::string_view each) { return body.type.starts_with(each); }));
  }

  /// The handle of a dynamic method that was collected may be another's by now.
  const MethodIdentity& identify(const CompiledBody& body) {
    const auto loaded = events_.bodies.find(body.address);
    const bool is_loaded =
        loaded != events_.bodies.end() && loaded->second.method == body.method && loaded->second.name == body.name;
    const MethodIdentity* method = nullptr;
    if (is_loaded) {
      succeeds([&] { method = &types_.identify_method(body.method); });
    }
    const bool has_name =
        method != nullptr && (!method->name.empty() || types_.modules().find(method->module) != nullptr);
    return has_name ? *method : types_.keep(reported_identity(body, events_));
  }

  std::string generic_definition(const MethodIdentity& method) {
    Text name;
    succeeds([&] {
      TypeStore types;
      NamePrinter names(types_.modules());
      const MemberReference instance = instance_of(method, types);
      if (instance.owner.count > 0) {
        names.type(name, TypeList::children_of(types[instance.owner].front()).front());
      } else if (instance.arguments.count > 0) {
        names.method(name, {.module = method.module, .token = method.token}, types, MethodStyle::reference);
      }
    });
    return name.str();
  }

  FoundCause explain(const MethodIdentity& method, const TimedCompilation& compilation) {
    const CompiledBody& body = compilation.body;
    if (compilation.is_later_version) {
      return {cause::recompiled, {}};
    }
    if (compilation.start > facts_.asked_to_end.value_or(UINT64_MAX)) {
      return {cause::shutdown, {}};
    }
    const auto module = modules_.find(compilation.module);
    const LoadedModule loaded = module != modules_.end() ? *module->second : LoadedModule{};
    const std::filesystem::path file = std::filesystem::path(loaded.path).filename();
    const std::string assembly = text_of(file.extension() == ".dll" ? file.stem() : file);
    if (body.is_dynamic) {
      return explain_emitted(body.name, assembly);
    }
    if (loaded.is_dynamic) {
      return {cause::dynamic_method, concat("made with Reflection.Emit, in the assembly ", Escaped{assembly})};
    }
    if (row_of(method.token) == 0) {
      return {loaded.uses_precompiled_code ? cause::unknown : cause::not_precompiled,
              concat(Escaped{assembly}, ", which is in no file or was unloaded")};
    }
    return causes_.explain(method, loaded, compilation);
  }

  TypeSystem& types_;
  const RuntimeEvents& events_;
  const StartupFacts& facts_;
  CauseFinder causes_;
  std::unordered_map<uint64_t, const LoadedModule*> modules_;
  /// From 1, which is the main thread.
  std::unordered_map<uint64_t, uint32_t> threads_;
};

} // namespace

void write_compilations(CodeCollector& collector, const AddressSpace& process, const StartupFacts& facts,
                        MethodRecords& methods, CaptureWriter& writer) {
  if (!collector.events().modules.empty()) {
    CompilationRecorder(collector, process, facts).write(methods, writer);
  }
}

} // namespace r2rscope

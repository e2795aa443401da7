#include "linux/jit/capture_maker.h"

#include "formats/r2r/compiler_rules.h"
#include "linux/jit/jit_listing.h"
#include "linux/jit/method_records.h"
#include "linux/jit/process_code.h"
#include "linux/jit/runtime_contract.h"
#include "sources/capture/captured_code.h"

#include <algorithm>
#include <array>
#include <map>

namespace r2rscope {
namespace {

/// The JIT's name for it, or else the method.
struct Callee {
  std::string_view name;
  uint64_t method = 0;
};

struct FoundBody {
  const CompiledBody* compiled = nullptr;
  ProcessCode code;
  /// By native offset.
  std::map<uint32_t, Callee> targets;
};

std::string count_of(size_t count) { return concat(count, count == 1 ? " body" : " bodies"); }

std::filesystem::path program_of(int process) {
  std::error_code deleted;
  return std::filesystem::read_symlink(concat("/proc/", process, "/exe"), deleted);
}

class CaptureMaker {
public:
  CaptureMaker(int process, const Nettrace& trace, const CaptureOptions& options)
      : options_(options), events_(read_events(trace)), assemblies_(events_, program_of(process)), memory_(process) {
    if (!trace.is_complete) {
      gaps_.emplace_back("the runtime did not shut down, so what it compiled in its last moments may be missing");
    }
    if (assemblies_.image().modules().find_by_name("Microsoft.DotNet.Cli.Utils")) {
      gaps_.emplace_back("this is the SDK's own code; in place of `dotnet run`, give `dotnet App.dll`");
    }
    if (compiler_rules_of(assemblies_.image().version()).has_async_variants) {
      if (Diagnostics unread; !unread.attempt([&] { contract_.emplace(process, memory_); })) {
        gaps_.push_back("async variants are not marked, since " + unread.list().front().message);
      }
    }
    if (trace.lost_events > 0) {
      gaps_.push_back(concat("the runtime dropped ", trace.lost_events, " events, so some bodies may be missing"));
    }
  }

  MadeCapture make(Bytes listing) {
    read_bodies();
    mark_async_variants();
    name_targets(JitListing(listing.chars()));
    std::vector<const FoundBody*> chosen;
    std::ranges::transform(bodies_, std::back_inserter(chosen), [](const FoundBody& body) { return &body; });
    if (!options_.methods.empty()) {
      chosen = choose(write(chosen, {}));
    }
    note_gaps(chosen);
    return {write(chosen, gaps_), chosen.size(), gaps_};
  }

private:
  static RuntimeEvents read_events(const Nettrace& trace) {
    RuntimeEvents events = RuntimeEvents::read(trace);
    if (events.modules.empty()) {
      fail(Problem::input, "the program ended before the runtime had written any of its trace");
    }
    return events;
  }

  void read_bodies() {
    std::string first_failure;
    // No event comes for each body of an assembly that is unloaded.
    events_.unloaded_bodies +=
        std::erase_if(events_.bodies, [&](const auto& each) { return memory_.read_some(each.first, 1).empty(); });
    if (events_.unloaded_bodies > 0) {
      gaps_.push_back(concat("the runtime had unloaded ", count_of(events_.unloaded_bodies)));
    }
    for (const auto& [address, compiled] : events_.bodies) {
      try {
        bodies_.push_back({&compiled, ProcessCode::read(memory_, compiled, assemblies_.image().target()), {}});
      } catch (const Error& error) {
        first_failure = first_failure.empty() ? concat(compiled.name, ": ", error.what()) : first_failure;
      }
    }
    const size_t failures = events_.bodies.size() - bodies_.size();
    if (failures > bodies_.size()) {
      fail(Problem::unsupported, "this runtime does not lay out its code as r2rscope expects (", first_failure, ')');
    }
    if (failures > 0) {
      gaps_.push_back(concat(count_of(failures), " did not check out in memory (", first_failure, ')'));
    }
  }

  /// No event tells the two variants of a method apart.
  void mark_async_variants() {
    for (auto& [address, method] : events_.methods) {
      succeeds([&] { method.is_async_variant = contract_ && contract_->is_async_variant(address); });
    }
  }

  /// Calls `visit` with the offset of each call or jump that leaves a body, and the address that it holds.
  template <class Visit>
  void for_each_exit(const FoundBody& body, Disassembler& disassembler, const Visit& visit) const {
    disassembler.decode(std::array{CodeRange{Rva{}, Bytes(body.code.code)}});
    for (const Instruction& instruction : disassembler.instructions()) {
      const Flow flow = disassembler.form(instruction).flow;
      if (instruction.use != TargetUse::none && (flow == Flow::call || flow == Flow::jump) &&
          raw(instruction.target) >= body.compiled->size) {
        visit(raw(instruction.rva),
              body.compiled->address + static_cast<uint64_t>(sign_extend(raw(instruction.target), 32)));
      }
    }
  }

  /// A body whose listing is garbled or lost takes the names that others give to the same addresses.
  void name_targets(const JitListing& listing) {
    const AddressMap nowhere;
    const std::unique_ptr<Disassembler> disassembler =
        assemblies_.image().architecture().instructions().make_disassembler(nowhere, {});
    std::unordered_map<uint64_t, std::string_view> names;
    std::vector<std::tuple<FoundBody*, uint32_t, uint64_t>> unnamed;
    for (FoundBody& body : bodies_) {
      for (const ListedCall& call : listing.calls_of(body.compiled->name, Bytes(body.code.code))) {
        body.targets.emplace(call.native, Callee{call.name});
      }
      for_each_exit(body, *disassembler, [&](uint32_t native, uint64_t address) {
        if (const auto named = body.targets.find(native); named != body.targets.end()) {
          names.emplace(address, named->second.name);
        } else {
          unnamed.emplace_back(&body, native, address);
        }
      });
    }
    for (const auto& [body, native, address] : unnamed) {
      if (const auto name = names.find(address); name != names.end()) {
        body->targets.emplace(native, Callee{name->second});
      } else if (const uint64_t method = method_of_cell(address); events_.methods.contains(method)) {
        body->targets.emplace(native, Callee{{}, method});
      }
    }
  }

  /// In the cell that code calls a method through, the method follows its entry point (FixupPrecodeData in precode.h).
  uint64_t method_of_cell(uint64_t cell) const {
    const std::vector<uint8_t> next = memory_.read_some(cell + sizeof(uint64_t), sizeof(uint64_t));
    return next.size() == sizeof(uint64_t) ? Bytes(next).read<uint64_t>(0) : 0;
  }

  /// Searches the whole capture, so that a pattern means here what it means to every other command.
  std::vector<const FoundBody*> choose(std::vector<uint8_t> whole) const {
    const std::unique_ptr<const CapturedCode> image =
        CapturedCode::open(InputFile("capture", std::move(whole)), {}, Diagnostics::unreported());
    std::vector<const FoundBody*> chosen;
    for (const Method& method : find_methods(*image, options_.methods, Diagnostics::unreported())) {
      chosen.push_back(&*std::ranges::lower_bound(bodies_, image->body(method).address, {},
                                                  [](const FoundBody& body) { return body.compiled->address; }));
    }
    return chosen;
  }

  void note_gaps(std::span<const FoundBody* const> bodies) {
    const auto note = [&](std::string_view missing, const auto& lacks) {
      if (const auto count = std::ranges::count_if(bodies, lacks); count > 0) {
        gaps_.push_back(concat(missing, count_of(static_cast<size_t>(count))));
      }
    };
    note("bounds and variables could not be read for ", [](const FoundBody* body) { return body->code.lost_debug; });
    note("the runtime gave no inline tree for ",
         [](const FoundBody* body) { return !body->compiled->is_dynamic && !has_sound_tree(*body->compiled); });
    note("an assembly that is in no file, or was built again, leaves no lines or call sites for ",
         [&](const FoundBody* body) {
           return !body->compiled->is_dynamic && !assemblies_.definition(body->compiled->method);
         });
  }

  static bool has_sound_tree(const CompiledBody& body) {
    return !body.inlines.empty() && std::ranges::is_sorted(body.mappings, {}, &CapturedMapping::native) &&
           std::ranges::all_of(body.mappings, [&](const CapturedMapping& mapping) {
             return mapping.context < body.inlines.size() && mapping.native <= body.size;
           });
  }

  std::vector<CapturedInline> inline_tree(const CompiledBody& body, MethodId root, MethodRecords& records) {
    std::vector<const MethodCalls*> calls;
    calls.reserve(body.inlines.size());
    for (const ReportedInline& node : body.inlines) {
      calls.push_back(&assemblies_.calls(node.method));
    }
    const bool trusts_calls = assemblies_.image().target().features.jit_reports_call_sites && !options_.derives_calls;
    std::vector<CapturedInline> tree = complete_inline_tree(body.inlines, calls, trusts_calls);
    for (size_t index = 0; index < tree.size(); ++index) {
      tree[index].method = index == 0 ? root : records.find(body.inlines[index].method, nullptr);
    }
    return tree;
  }

  void write_body(const FoundBody& body, MethodRecords& records, CaptureWriter& writer) {
    const CompiledBody& compiled = *body.compiled;
    const ProcessCode& code = body.code;
    const MethodId method = records.find(compiled.method, &compiled);
    const std::vector<TextId> caught_types = records.caught_types(compiled.method, code.clauses);
    const std::vector<CapturedInline> tree =
        has_sound_tree(compiled) ? inline_tree(compiled, method, records) : std::vector<CapturedInline>();
    std::vector<CapturedTarget> targets;
    for (const auto& [native, callee] : body.targets) {
      if (const TextId name = callee.name.empty() ? records.reference(callee.method) : writer.text(callee.name);
          name != TextId{}) {
        targets.push_back({native, name});
      }
    }
    writer.add(CapturedBody{.method = method,
                            .address = compiled.address,
                            .tier = writer.text(compiled.tier),
                            .code = Bytes(code.code),
                            .data = Bytes(code.data),
                            .functions = StoredArray<CapturedFunction>::of(code.functions),
                            .unwind = Bytes(code.unwind.bytes()),
                            .gc = Bytes(code.gc),
                            .debug = Bytes(code.debug),
                            .clauses = StoredArray<ExceptionClause>::of(code.clauses),
                            .caught_types = StoredArray<TextId>::of(caught_types),
                            .inlines = StoredArray<CapturedInline>::of(tree),
                            .mappings = tree.empty() ? StoredArray<CapturedMapping>()
                                                     : StoredArray<CapturedMapping>::of(compiled.mappings),
                            .targets = StoredArray<CapturedTarget>::of(targets)});
  }

  std::vector<uint8_t> write(std::span<const FoundBody* const> bodies, std::span<const std::string> gaps) {
    CaptureWriter writer;
    assemblies_.write(writer);
    for (const std::string& gap : gaps) {
      writer.add(CapturedGap{writer.text(gap)});
    }
    MethodRecords records(events_, assemblies_, writer);
    for (const FoundBody* body : bodies) {
      write_body(*body, records, writer);
    }
    return writer.finish();
  }

  const CaptureOptions& options_;
  RuntimeEvents events_;
  LoadedAssemblies assemblies_;
  ProcessMemory memory_;
  std::optional<RuntimeContract> contract_;
  /// By address.
  std::vector<FoundBody> bodies_;
  std::vector<std::string> gaps_;
};

} // namespace

MadeCapture make_capture(int process, Bytes trace, Bytes listing, const CaptureOptions& options) {
  return CaptureMaker(process, read_nettrace(trace), options).make(listing);
}

} // namespace r2rscope

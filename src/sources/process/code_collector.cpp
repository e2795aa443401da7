#include "sources/process/code_collector.h"

#include "base/escape.h"
#include "os/path.h"
#include "sources/capture/captured_code.h"
#include "sources/input/identity.h"
#include "sources/process/address_names.h"
#include "sources/process/body_records.h"
#include "sources/process/listed_calls.h"
#include "sources/process/method_descs.h"
#include "sources/process/reported_types.h"
#include "sources/process/stubs.h"

#include <algorithm>

namespace r2rscope {
namespace {

std::string count_of(size_t count) { return concat(count, count == 1 ? " body" : " bodies"); }

bool has_sound_tree(const ProcessCode& code) {
  return std::ranges::is_sorted(code.mappings, {}, &CapturedMapping::native) &&
         std::ranges::all_of(code.mappings, [&](const CapturedMapping& mapping) {
           return mapping.context < code.inlines.size() && mapping.native <= code.code.size();
         });
}

} // namespace

CodeCollector::CodeCollector(const AddressSpace& process) : memory_(process) {
  use_contract();
  read_core_library();
}

CodeCollector::CodeCollector(const AddressSpace& process, const Nettrace& trace, Bytes jit_listing)
    : memory_(process), events_(RuntimeEvents::read(trace)), listing_(jit_listing) {
  if (!succeeds([&] { use_contract(); })) {
    if (events_.modules.empty()) {
      fail(Problem::input, "the program ended before the runtime had written any of its trace");
    }
    types_ = std::make_unique<ReportedTypes>(memory_, events_);
    if (!trace.is_complete) {
      trace_gaps_.emplace_back("the runtime did not shut down, so what it compiled in its last moments may be missing");
    }
    if (trace.lost_events > 0) {
      trace_gaps_.push_back(
          concat("the runtime dropped ", trace.lost_events, " events, so some bodies may be missing"));
    }
  }
  read_core_library();
  mibc_.add_counts(read_instrumentation(trace), *types_);
}

void CodeCollector::use_contract() {
  runtime_ = std::make_unique<const Contract>(memory_);
  auto types = std::make_unique<PublishedTypes>(*runtime_);
  published_ = types.get();
  types_ = std::move(types);
}

/// Its header is what says which target this is, and how the runtime encodes its tables.
void CodeCollector::read_core_library() {
  if (runtime_) {
    types_->module(runtime_->pointer(runtime_->variable("ObjectMethodTable"), "MethodTable.Module"));
  }
  const InputFile& file = types_->modules().core_library().file;
  const ImageHeader header = identify(file.bytes(), Diagnostics::unreported()).header.value_or(ImageHeader{});
  record_ = {header.machine, header.version.major, header.version.minor};
  target_ = target_of(record_);
  if (target_.architecture == nullptr || target_.architecture->traits().pointer_size != sizeof(uint64_t)) {
    fail(Problem::unsupported, "the runtime's core library is no ReadyToRun image for a 64-bit target that we decode");
  }
  const std::filesystem::path folder = file.path().parent_path();
  release_ = runtime_ ? runtime_->release() : "";
  if (release_.empty() && folder.parent_path().filename() == "Microsoft.NETCore.App") {
    release_ = text_of(folder.filename());
  }
}

void CodeCollector::refresh() {
  memory_.forget();
  if (published_ != nullptr) {
    published_->forget();
  }
}

const CompiledBody* CodeCollector::event_of(uint64_t start, uint64_t handle) const {
  const auto found = events_.bodies.find(start);
  return found != events_.bodies.end() && found->second.method == handle ? &found->second : nullptr;
}

std::string_view CodeCollector::tier_of(const CollectedBody& body) {
  constexpr uint32_t no_optimization = 0x40;
  // Among the debugger's bits of a module.
  constexpr uint32_t allows_optimization = 0x800;
  const MethodDesc method(*runtime_, body.handle);
  if (const std::optional<std::string_view> tier = method.tier_of(body.address)) {
    return *tier;
  }
  const Assembly* assembly = types_->modules().find(body.method->module);
  const bool is_marked =
      assembly != nullptr &&
      (assembly->metadata().value(column::method_impl_flags, row_of(body.method->token)) & no_optimization) != 0;
  const auto flags = runtime_->read<uint32_t>(types_->type(method.type()).module, "Module.Flags");
  return is_marked || (!body.is_dynamic() && (flags & allows_optimization) == 0) ? "MinOpts" : "FullOpts";
}

void CodeCollector::identify_inlinees(CollectedBody& body) {
  if (!has_sound_tree(body.code)) {
    body.code.inlines.clear();
    body.code.mappings.clear();
  }
  for (const ReportedInline& node : body.code.inlines) {
    const MethodIdentity* method = body.method;
    if (!body.inlinees.empty() && !succeeds([&] { method = &types_->identify_method(node.method); })) {
      method = &types_->keep({.name = "???"});
    }
    body.inlinees.push_back(method);
  }
}

CollectedBody CodeCollector::read_body(uint64_t start, const CodeHeader& header, const CompiledBody* reported) {
  CollectedBody body{.address = start, .handle = header.method};
  body.code = ProcessCode::read(memory_, start, header, target_);
  if (reported == nullptr) {
    body.method = &types_->identify_method(body.handle);
    body.tier = tier_of(body);
  } else {
    require_sound(body.code.code.size() == reported->size, "its GC info is for code of another length");
    succeeds([&] { body.method = &types_->identify_method(body.handle); });
    if (body.method == nullptr ||
        (body.method->name.empty() && types_->modules().find(body.method->module) == nullptr)) {
      body.method = &types_->keep(reported_identity(*reported, events_));
    }
    body.tier = reported->tier;
    if (!reported->inlines.empty()) {
      body.code.inlines = reported->inlines;
      body.code.mappings = reported->mappings;
    }
  }
  body.may_be_unloaded =
      body.is_dynamic() || !runtime_ || code_section_at(*runtime_, start).value_or(CodeSection{}).is_collectible;
  identify_inlinees(body);
  return body;
}

/// Null for a body that the JIT has not finished.
const CollectedBody* CodeCollector::collect(uint64_t start) {
  const auto known = by_address_.find(start);
  if (known != by_address_.end() && !known->second->may_be_unloaded) {
    return known->second;
  }
  constexpr uint32_t most_functions = 1U << 16;
  const uint64_t place = memory_.pointer(start - sizeof(uint64_t));
  const std::optional<CodeHeader> header =
      CodeHeader::read([&](uint64_t address, size_t size) { return memory_.read_some(address, size); }, place,
                       target_.architecture->traits(), most_functions, contract());
  if (runtime_ && (!header || header->gc_info == 0)) {
    runtime_->pointer(place, "RealCodeHeader.MethodDesc"); // A header that is missing is a fault.
    return nullptr;
  }
  const CompiledBody* reported = header ? event_of(start, header->method) : nullptr;
  if (!header || (!runtime_ && reported == nullptr)) {
    fail(Problem::damaged, "its header is not that of the method");
  }
  CollectedBody body = read_body(start, *header, reported);
  if (known != by_address_.end() && known->second->method == body.method &&
      known->second->code.code == body.code.code) {
    return known->second;
  }
  return by_address_[start] = &bodies_.emplace_back(std::move(body));
}

const CollectedBody* CodeCollector::body_at(uint64_t address) {
  const CollectedBody* body = nullptr;
  if (const auto next = by_address_.upper_bound(address); next != by_address_.begin()) {
    body = std::prev(next)->second;
  }
  if (runtime_ && (body == nullptr || body->may_be_unloaded || !body->contains(address))) {
    body = nullptr;
    refresh();
    succeeds([&] {
      const std::optional<CodeBlock> block = code_block_before(*runtime_, address);
      body = block && !block->is_stubs ? collect(block->start) : nullptr;
    });
  }
  return body != nullptr && body->contains(address) ? body : nullptr;
}

std::string CodeCollector::stub_at(uint64_t address) {
  std::string name;
  refresh();
  succeeds([&] { name = runtime_ ? stub_kind_at(*runtime_, address) : ""; });
  return name;
}

std::vector<const CollectedBody*> CodeCollector::all_bodies() {
  refresh();
  walk_gaps_.clear();
  Diagnostics walk;
  std::vector<uint64_t> starts;
  size_t unloaded = events_.unloaded_bodies;
  if (runtime_) {
    for (const CodeBlock& block : all_code_blocks(*runtime_, walk)) {
      if (!block.is_stubs) {
        starts.push_back(block.start);
      }
    }
  }
  for (const auto& [address, reported] : events_.bodies) {
    // No event comes for each body of an assembly that is unloaded.
    if (memory_.read_some(address, 1).empty()) {
      ++unloaded;
    } else if (!runtime_) {
      starts.push_back(address);
    }
  }
  std::vector<const CollectedBody*> found;
  size_t failures = 0;
  std::string first_failure;
  for (const uint64_t start : starts) {
    try {
      require_sound(found.empty() || !found.back()->contains(start), "it starts within another");
      if (const CollectedBody* body = collect(start)) {
        found.push_back(body);
      }
    } catch (const Error& error) {
      first_failure = ++failures == 1 ? concat("at ", Hex{start}, ": ", error.what()) : first_failure;
    }
  }
  if (!runtime_ && failures > found.size()) {
    fail(Problem::unsupported, "this runtime does not lay out its code as r2rscope expects (", first_failure, ')');
  }
  if (unloaded > 0) {
    walk_gaps_.push_back(concat("the runtime had unloaded ", count_of(unloaded)));
  }
  if (!walk.empty()) {
    walk_gaps_.push_back(concat("not all of its code could be found (", walk.list().front().message, ')'));
  }
  if (failures > 0) {
    walk_gaps_.push_back(concat(count_of(failures), " did not check out in memory (", first_failure, ')'));
  }
  succeeds([&] { types_->add_all_modules(); });
  return found;
}

void CodeCollector::name_addresses(std::span<const CollectedBody* const> bodies) {
  refresh();
  std::vector<CollectedBody*> present;
  for (const CollectedBody* body : bodies) {
    const auto known = by_address_.find(body->address);
    if (known != by_address_.end() && known->second == body &&
        (!body->may_be_unloaded || memory_.read_some(body->address, body->code.code.size()) == body->code.code)) {
      present.push_back(known->second);
    }
  }
  AddressUseFinder finder(target_);
  if (published_ != nullptr) {
    AddressNames names(*runtime_, *published_, target_);
    for (CollectedBody* body : present) {
      names.name_all(*body, finder.find(*body));
    }
  }
  if (is_traced()) {
    name_listed_calls(JitListing(listing_.chars()), events_, *types_, memory_, finder, present);
  }
}

std::vector<std::string> CodeCollector::gaps(std::span<const CollectedBody* const> bodies) const {
  std::vector<std::string> gaps = trace_gaps_;
  for (const std::string& part : runtime_ ? runtime_->newer_parts() : std::vector<std::string>()) {
    gaps.push_back(
        concat("the runtime's contract ", Escaped{part}, " is newer than r2rscope, and may have been misread"));
  }
  gaps.insert(gaps.end(), walk_gaps_.begin(), walk_gaps_.end());
  if (memory_.is_spent()) {
    gaps.push_back(
        concat("names are missing, since finding them passed the limit of ", limits::memory_work >> 30, " GiB read"));
  }
  const auto note = [&](std::string_view missing, std::string_view advice, const auto& lacks) {
    if (const auto count = std::ranges::count_if(bodies, lacks); count > 0) {
      gaps.push_back(concat(missing, count_of(static_cast<size_t>(count)), advice));
    }
  };
  note("bounds and variables could not be read for ", "",
       [](const CollectedBody* body) { return body->code.lost_debug; });
  note("the runtime gave no inline tree for ",
       is_traced() ? "" : "; start the program with DOTNET_RichDebugInfo=1 to have them",
       [](const CollectedBody* body) { return !body->is_dynamic() && body->inlinees.empty(); });
  note("an assembly that is in no file, or was built again, leaves no lines or call sites for ", "",
       [&](const CollectedBody* body) {
         const CompiledBody* reported = event_of(body->address, body->handle);
         return !(reported != nullptr ? reported->is_dynamic : body->is_dynamic()) &&
                types_->modules().find(body->method->module) == nullptr;
       });
  return gaps;
}

std::unique_ptr<MethodRecords> CodeCollector::write(std::span<const CollectedBody* const> bodies, CaptureWriter& writer,
                                                    bool derives_calls) {
  CapturedRuntime runtime = record_;
  runtime.release = writer.text(release_);
  writer.add(runtime);
  auto records = std::make_unique<MethodRecords>(types_->modules(), writer);
  for (const std::string& gap : gaps(bodies)) {
    writer.add(CapturedGap{writer.text(gap)});
  }
  for (const CollectedBody* body : bodies) {
    write_body(*body, target_.features.jit_reports_call_sites && !derives_calls, *records, writer);
  }
  mibc_.write(bodies, types_->modules(), writer);
  return records;
}

} // namespace r2rscope

#include "sources/capture/captured_code.h"

#include "base/search.h"
#include "model/references.h"
#include "sources/capture/capture_decoder.h"
#include "sources/capture/captured_samples.h"
#include "sources/capture/claims.h"
#include "sources/input/identity.h"

#include <algorithm>
#include <atomic>
#include <utility>

namespace r2rscope {
namespace {

std::atomic_flag& capture_was_opened() {
  static std::atomic_flag flag;
  return flag;
}

class CapturedFunctions final : public FunctionTable {
public:
  explicit CapturedFunctions(std::vector<FunctionEntry> entries) : entries_(std::move(entries)) {}

  uint32_t size() const override { return static_cast<uint32_t>(entries_.size()); }
  FunctionEntry operator[](uint32_t index) const override {
    if (index >= entries_.size()) {
      fail(Problem::damaged, "the capture has no runtime function ", index);
    }
    return entries_[index];
  }

private:
  size_t count_up_to(Rva rva) const override {
    return first_index_where(entries_.size(), [&](size_t each) { return entries_[each].code.rva > rva; });
  }

  std::vector<FunctionEntry> entries_;
};

ModuleList list_modules(const Capture& capture, const OpenOptions& options, Diagnostics& diagnostics) {
  ModuleList list{.entries = {ModuleEntry{}}, .are_needed = false};
  for (const CapturedModule& module : capture.modules) {
    const size_t index = list.entries.size();
    ModuleEntry& added = list.entries.emplace_back();
    added.file = index < options.assemblies.size() ? options.assemblies[index] : InputFile();
    diagnostics.attempt([&] {
      added.name = capture.text(module.name);
      added.mvid = module.mvid.empty() ? std::nullopt : std::optional(module.mvid.read<Guid>(0));
    });
  }
  return list;
}

/// A capture stores a tier by the name that docs/capture-format.md gives it.
TierKind kind_of_tier(std::string_view name) {
  if (name == "ReadyToRun") {
    return TierKind::precompiled;
  }
  if (name == "Tier1" || name == "FullOpts") {
    return TierKind::optimized;
  }
  if (name.ends_with("OSR")) {
    return TierKind::on_stack_replacement;
  }
  return name.starts_with("Instrumented") ? TierKind::instrumented : TierKind::quick;
}

} // namespace

Version version_of(const CapturedRuntime& runtime) {
  return {static_cast<uint16_t>(runtime.major), static_cast<uint16_t>(runtime.minor)};
}

Target target_of(const CapturedRuntime& runtime) {
  Target target = target_of_machine(static_cast<uint16_t>(runtime.machine));
  target.features = features_of(version_of(runtime));
  return target;
}

bool CapturedCode::any_was_opened() { return capture_was_opened().test(); }

std::unique_ptr<const CapturedCode> CapturedCode::open(const InputFile& file, const OpenOptions& options,
                                                       Diagnostics& diagnostics) {
  capture_was_opened().test_and_set();
  Capture records = Capture::read(file.bytes(), diagnostics);
  if (target_of(records.runtime).architecture == nullptr) {
    fail(Problem::unsupported, "is a JIT capture for machine ", Hex{records.runtime.machine, 4},
         ", which r2rscope cannot decode");
  }
  CaptureLayout layout = CaptureLayout::of(records, options.tier, diagnostics);
  return std::make_unique<const CapturedCode>(file, std::move(records), std::move(layout), options, diagnostics);
}

CapturedCode::CapturedCode(const InputFile& file, Capture records, CaptureLayout layout, const OpenOptions& options,
                           Diagnostics& diagnostics)
    : CodeSource(file, std::move(layout.addresses), target_of(records.runtime), version_of(records.runtime),
                 list_modules(records, options, diagnostics), options),
      records_(std::move(records)), body_of_function_(std::move(layout.body_of_function)) {
  for (const CapturedDocument& stored : records_.documents) {
    Document& document = documents_.emplace_back();
    document.row = static_cast<uint32_t>(documents_.size());
    diagnostics.attempt([&] { document.path = records_.text(stored.name); });
  }
  hold_functions(std::make_unique<CapturedFunctions>(std::move(layout.functions)));
  hold_methods(std::move(layout.methods), read_il_file, options.pdbs, diagnostics);
  if (const std::optional<CapturedProfile>& profile = records_.profile) {
    diagnostics.attempt([&] { samples_ = read_samples(*this, *profile); });
  }
}

void CapturedCode::read_source(const CapturedMethod& method, MethodSource& source) const {
  originals().read_source(definition_of(method, records_), source);
  if (source.pdb != nullptr) {
    return;
  }
  for (size_t index = 0; index < method.points.size(); ++index) {
    const CapturedPoint point = method.points[index];
    if (point.document - 1 >= documents_.size() || (index > 0 && point.il < source.points.back().il)) {
      method.points.bytes.fail(index * sizeof point, "has a line that is out of order or in no file");
    }
    source.points.push_back(
        {point.il, &documents_[point.document - 1], point.line, point.column, point.end_line, point.end_column});
  }
  for (size_t index = 0; index < method.locals.size(); ++index) {
    const CapturedLocal local = method.locals[index];
    if (index > 0 && local.slot < source.locals.back().slot) {
      method.locals.bytes.fail(index * sizeof local, "has a local out of order");
    }
    source.locals.push_back({local.slot, local.start, local.end, records_.text(local.name)});
  }
}

const SourceTraits& CapturedCode::traits() const {
  static constexpr SourceTraits traits{
      .has_no_methods = "the capture has no methods",
      .adjective = "captured",
      .absence = "a method whose precompiled code stayed in use is not in a capture, unless made with --full-opts",
      .is_of_process = true,
      .stores_names = true};
  return traits;
}

std::unique_ptr<BodyDecoder> CapturedCode::make_decoder() const { return make_capture_decoder(*this); }

std::unique_ptr<References> CapturedCode::make_references() const { return std::make_unique<References>(*this); }

void CapturedCode::claim_bytes(Ledger& ledger, unsigned /*jobs*/, Diagnostics& /*diagnostics*/) const {
  claim_capture(*this, ledger);
}

/// The constants of each body are a segment.
Bytes CapturedCode::constants_at(Rva rva) const { return functions().find(rva) ? Bytes() : addresses().find(rva); }

MemberReference CapturedCode::instance_of(const Method& method, TypeStore& types) const {
  types.clear();
  return read_instance(method, this->method(method).instance, types);
}

std::optional<Compilation> CapturedCode::compilation_of(const Method& method) const {
  const CapturedBody& stored = body(method);
  const std::string_view tier = records_.text(stored.tier);
  return Compilation{tier, kind_of_tier(tier), stored.address, static_cast<uint32_t>(stored.method),
                     body_of_function_[method.function]};
}

std::optional<Rva> CapturedCode::rva_of(uint64_t address) const {
  if (const std::optional<Rva> rva = CodeSource::rva_of(address)) {
    return rva;
  }
  const std::span<const Method> all = methods().all();
  const auto after = std::ranges::upper_bound(all, address, {}, [&](const Method& each) { return body(each).address; });
  if (after == all.begin() || address - body(after[-1]).address >= body(after[-1]).code.size()) {
    return std::nullopt;
  }
  return functions()[after[-1].function].code.rva + static_cast<uint32_t>(address - body(after[-1]).address);
}

} // namespace r2rscope

#include "linux/profile/sampled_code.h"

#include "arch/native_abi.h"
#include "linux/profile/precompiled_bodies.h"

namespace r2rscope {
namespace {

UnwindRule rule_in(const FrameSource& function, uint32_t offset) {
  UnwindRule rule;
  succeeds([&] {
    const Architecture& architecture = *function.target.architecture;
    FrameBuilder frame(architecture.frames().native_abi(), architecture.traits().stack_pointer);
    frame.start(offset + 1); // So the last rules that it keeps are those at the offset.
    architecture.frames().native_abi().describe_frame(function, frame);
    rule = UnwindRule::of(dwarf::last_row(frame.common_rules(), frame.rules()));
  });
  return rule;
}

UnwindRule rule_in(const ProcessCode& body, const Target& target, uint32_t native) {
  // The unwind records are given addresses after the code.
  const Rva records{static_cast<uint32_t>(body.code.size())};
  const Bytes unwind(body.unwind.bytes());
  const AddressMap addresses(0, {{"code", {Rva{}, raw(records)}, Bytes(body.code)},
                                 {"unwind", {records, static_cast<uint32_t>(unwind.size())}, unwind}});
  uint32_t start = 0;
  for (const CapturedFunction& function : body.functions) {
    if (native - start < function.size) {
      const CodeRange code{Rva{start}, Bytes(body.code).slice(start, function.size)};
      return rule_in({addresses, target, code, records + function.unwind, records, start, start > 0}, native - start);
    }
    start += function.size;
  }
  return {};
}

} // namespace

SampledCode::SampledCode(int process, StackCounts& counts)
    : process_(process), counts_(counts), files_(process, process_) {}

void SampledCode::add_mapping(const ProcessMapping& mapping) {
  if (files_.add(mapping)) {
    sites_.clear();
  }
}

void SampledCode::read_mappings() {
  files_.read_all();
  sites_.clear();
}

CodeCollector& SampledCode::require_runtime() { return collector_ ? *collector_ : collector_.emplace(process_); }

bool SampledCode::is_current(const KnownSite& known, uint64_t address) {
  return known.unloadable == nullptr ||
         (collector_ && unloadable_.body_at(*collector_, address).body == known.unloadable);
}

std::optional<Site> SampledCode::site_at(uint64_t address) {
  if (const auto known = sites_.find(address); known != sites_.end() && is_current(known->second, address)) {
    return known->second.site;
  }
  std::optional<KnownSite> found;
  if (!succeeds([&] { found = look_up(address); }) || !found) {
    return std::nullopt;
  }
  if (!found->is_doubtful) {
    sites_[address] = *found;
  }
  return found->site;
}

std::optional<SampledCode::KnownSite> SampledCode::look_up(uint64_t address) {
  const std::optional<CodeOfFile> found = files_.find(address);
  if (!found) {
    return files_.is_executable(address) ? runtime_site(address) : std::nullopt;
  }
  if (const auto* native = std::get_if<NativeCode>(&found->code)) {
    return KnownSite{{counts_.place_of(native->function, found->library, native->kind), native->rule}};
  }
  return KnownSite{precompiled_site(std::get<PrecompiledCode>(found->code), found->library, address)};
}

Site SampledCode::precompiled_site(const PrecompiledCode& code, std::string_view library, uint64_t address) {
  const CodeSource& image = *code.image;
  const Stretch& stretch = *code.stretch;
  const Rva rva{static_cast<uint32_t>(address - code.base)};
  const std::optional<uint32_t> index = image.functions().find(rva);
  if (stretch.method == nullptr || !index) {
    return {counts_.place_of(stretch.name, library, SymbolKind::stub)};
  }

  const FunctionEntry function = image.functions()[*index];
  const uint32_t native = stretch.offset + (rva - stretch.code.rva);
  const uint32_t offset = rva - function.code.rva;
  const FrameSource source{image.addresses(),
                           image.target(),
                           {function.code.rva, image.addresses().at(function.code, "code")},
                           function.unwind,
                           image.functions()[stretch.method->function].unwind,
                           native - offset,
                           stretch.kind == StretchKind::funclet};
  const uint32_t body =
      precompiled_.try_emplace(stretch.method, PrecompiledBody{code, next_body_number()}).first->second.number;
  return {counts_.place_in(body, native), rule_in(source, offset)};
}

std::optional<SampledCode::KnownSite> SampledCode::runtime_site(uint64_t address) {
  if (!collector_ && tries_left_ > 0) {
    --tries_left_;
    require_runtime();
  }
  if (!collector_) {
    return std::nullopt;
  }
  const auto [body, is_doubtful] = unloadable_.body_at(*collector_, address);
  if (body != nullptr && !is_doubtful) {
    const auto native = static_cast<uint32_t>(address - body->address);
    const uint32_t number = jitted_.try_emplace(body, next_body_number()).first->second;
    return KnownSite{{counts_.place_in(number, native), rule_in(body->code, collector_->target(), native)},
                     body->may_be_unloaded ? body : nullptr};
  }
  if (const std::string stub = body == nullptr ? collector_->stub_at(address) : ""; !stub.empty()) {
    return KnownSite{{counts_.place_of(stub, {}, SymbolKind::stub)}};
  }
  if (is_doubtful) {
    return KnownSite{.site = {counts_.place_of("[short-lived code]", {}, SymbolKind::unknown)}, .is_doubtful = true};
  }
  return std::nullopt;
}

std::vector<uint32_t> SampledCode::write(CaptureWriter& writer) {
  CodeCollector& collector = require_runtime();
  std::vector<const CollectedBody*> bodies;
  std::ranges::copy(std::views::keys(jitted_), std::back_inserter(bodies));
  std::ranges::sort(bodies, {}, [&](const CollectedBody* body) { return jitted_[body]; });
  collector.name_addresses(bodies);
  collector.write(bodies, writer);

  // A body that is not written is left with a number that no body has.
  std::vector<uint32_t> numbers(next_body_number() - 1, UINT32_MAX);
  uint32_t written = 0;
  for (const CollectedBody* body : bodies) {
    numbers[jitted_[body] - 1] = ++written;
  }
  Diagnostics problems = files_.problems();
  std::map<const CodeSource*, PrecompiledBodies> images;
  for (const auto& [method, body] : precompiled_) {
    PrecompiledBodies& of_image = images.try_emplace(body.code.image, *body.code.image, writer).first->second;
    if (of_image.write(*method, body.code.base, problems)) {
      numbers[body.number - 1] = ++written;
    }
  }
  for (const Diagnostic& problem : problems.list()) {
    writer.add(CapturedGap{writer.text(problem.message)});
  }
  return numbers;
}

} // namespace r2rscope

#include "sources/process/call_targets.h"

#include "base/readers.h"
#include "sources/process/hash_map.h"
#include "sources/process/method_descs.h"
#include "sources/process/stubs.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// Stubs that one entry point may pass through.
constexpr size_t longest_chain = 6;

} // namespace

CallTargets::CallTargets(const Contract& runtime, PublishedTypes& types, const Target& target)
    : runtime_(runtime), types_(types), code_(target.architecture->instructions().make_disassembler(nowhere_, {})) {}

std::optional<uint64_t> CallTargets::precompiled_method(uint64_t module, uint64_t entry) {
  const uint64_t image =
      runtime_.pointer(runtime_.pointer(module, "Module.ReadyToRunInfo"), "ReadyToRunInfo.CompositeInfo");
  const auto [methods, is_new] = precompiled_.try_emplace(image);
  if (is_new) {
    methods->second = read_hash_map(runtime_, image + runtime_.offset("ReadyToRunInfo.EntryPointToMethodDescMap"));
  }
  // A map of pointers stores them without their lowest bit.
  const auto found = methods->second.find(entry);
  return found != methods->second.end() ? std::optional(found->second << 1) : std::nullopt;
}

std::optional<uint64_t> CallTargets::method_starting_at(uint64_t entry) {
  const CodeSection section = code_section_at(runtime_, entry).value_or(CodeSection{});
  if (section.module != 0) {
    return precompiled_method(section.module, entry);
  }
  if (const std::optional<CodeBlock> block = code_block_before(runtime_, entry);
      block && !block->is_stubs && block->start == entry) {
    return runtime_.pointer(block->header, "RealCodeHeader.MethodDesc");
  }
  return method_of_precode(runtime_, entry);
}

CallTargets::StubOperands CallTargets::read_stub(uint64_t entry) {
  constexpr size_t longest_stub = 128;
  const std::vector<uint8_t> bytes = runtime_.memory().read_some(entry, longest_stub);
  code_->decode(std::array{CodeRange{Rva{}, Bytes(bytes)}});
  StubOperands operands;
  for (const Instruction& instruction : code_->instructions()) {
    const Flow flow = code_->form(instruction).flow;
    const uint64_t target = entry + static_cast<uint64_t>(sign_extend(raw(instruction.target), 32));
    if (const Immediate* constant = code_->immediate(instruction)) {
      operands.constants.push_back(constant->value);
    } else if (instruction.use == TargetUse::code) {
      operands.targets.push_back(target);
    } else if (flow == Flow::jump && instruction.use == TargetUse::memory) {
      operands.targets.push_back(runtime_.memory().pointer(target));
    } else if (flow == Flow::jump && !operands.constants.empty()) {
      operands.targets.push_back(operands.constants.back());
    }
    if (flow != Flow::next && flow != Flow::branch) {
      break;
    }
  }
  return operands;
}

const MethodIdentity* CallTargets::method_entered_at(uint64_t entry) {
  for (size_t step = 0; step < longest_chain; ++step) {
    if (const std::optional<uint64_t> method = method_starting_at(entry)) {
      return &types_.identify_method(*method);
    }
    const StubKind kind = stub_kind_of(runtime_, entry);
    const std::vector<uint64_t> targets =
        kind == StubKind::jump || kind == StubKind::call_counting ? read_stub(entry).targets : std::vector<uint64_t>();
    if (targets.empty()) {
      break;
    }
    entry = targets.back();
  }
  return nullptr;
}

/// The runtime does not publish where in its AppDomain the two maps between interfaces and their numbers are. They
/// are known by each being the inverse of the other.
std::unordered_map<uint64_t, uint64_t> CallTargets::find_type_ids() {
  constexpr uint64_t domain_size = 0x1000;
  constexpr uint64_t most_buckets = 1 << 16;
  const uint64_t domain = runtime_.variable("AppDomain");
  std::unordered_map<uint64_t, uint64_t> before;
  for (uint64_t map = domain; map < domain + domain_size; map += sizeof map) {
    std::unordered_map<uint64_t, uint64_t> entries;
    succeeds([&] {
      if (runtime_.memory().pointer(runtime_.pointer(map, "HashMap.Buckets")) < most_buckets) {
        entries = read_hash_map(runtime_, map);
      }
    });
    std::unordered_map<uint64_t, uint64_t> types;
    for (const auto& [type, id] : entries) {
      if (const auto inverse = before.find(id); inverse != before.end() && inverse->second << 1 == type) {
        types.emplace(id, type);
      }
    }
    if (types.size() > entries.size() / 2) {
      return types;
    }
    if (!entries.empty()) {
      before = std::move(entries);
    }
  }
  return {};
}

/// A dispatch token has an interface's number in its high half, and a slot in its low one.
const MethodIdentity* CallTargets::method_of_token(uint64_t token) {
  if (!types_by_id_) {
    types_by_id_ = find_type_ids();
  }
  const auto type = types_by_id_->find(token >> 32);
  const auto slot = static_cast<uint32_t>(token);
  const std::optional<uint64_t> method = type != types_by_id_->end() && slot <= UINT16_MAX
                                             ? method_in_slot(runtime_, types_.class_of(type->second), slot)
                                             : std::nullopt;
  return method ? &types_.identify_method(*method, type->second) : nullptr;
}

/// A dispatch stub has no token, but leads to a resolve stub when its guess fails.
const MethodIdentity* CallTargets::method_dispatched_at(uint64_t entry) {
  std::vector<uint64_t> pending{entry};
  for (size_t index = 0; index < std::min(pending.size(), 2 * longest_chain); ++index) {
    const StubKind kind = stub_kind_of(runtime_, pending[index]);
    if (kind != StubKind::lookup && kind != StubKind::dispatch && kind != StubKind::resolve) {
      continue;
    }
    const StubOperands operands = read_stub(pending[index]);
    for (const uint64_t constant : operands.constants) {
      if (const MethodIdentity* method = method_of_token(constant)) {
        return method;
      }
    }
    pending.insert(pending.end(), operands.targets.begin(), operands.targets.end());
  }
  return nullptr;
}

} // namespace r2rscope

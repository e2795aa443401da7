#include "sources/process/contract.h"

#include "base/diagnostics.h"
#include "base/json.h"
#include "base/limits.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace r2rscope {
namespace {

constexpr std::string_view descriptor_signature{"DNCCDAC\0", 8};

struct ContractDescriptor {
  uint64_t signature = 0;
  uint32_t flags = 0;
  uint32_t text_size = 0;
  uint64_t text = 0;
  uint32_t pointer_count = 0;
  uint32_t padding = 0;
  uint64_t pointers = 0;
};

/// Each part that we use, with its version in .NET 10. From 11 on they count from `c1` again.
constexpr auto known_parts = std::to_array<std::pair<std::string_view, std::string_view>>({{"ExecutionManager", "2"},
                                                                                           {"RuntimeTypeSystem", "1"},
                                                                                           {"Loader", "1"},
                                                                                           {"CodeVersions", "1"},
                                                                                           {"PrecodeStubs", "3"}});

} // namespace

/// The descriptor is an exported symbol, but the file that says where may be gone, or on another machine.
Contract::Contract(const AddressSpace& memory) : memory_(memory) {
  const std::vector<ProcessMapping> mappings = mappings_of_library(memory, "libcoreclr.so");
  Diagnostics problems;
  size_t room = limits::runtime_size;
  unsigned tries = limits::contract_descriptors;
  // Its data comes last.
  for (const ProcessMapping& mapping : mappings | std::views::reverse) {
    const std::vector<uint8_t> bytes = memory.read_some(mapping.start, std::min<uint64_t>(mapping.pages.size, room));
    room -= bytes.size();
    const std::string_view chars = Bytes(bytes).chars();
    for (size_t at = 0; tries > 0 && (at = chars.find(descriptor_signature, at)) != std::string_view::npos; ++at) {
      bool is_found = false;
      --tries;
      problems.attempt([&] { is_found = read_descriptor(mapping.start + at); });
      if (is_found) {
        return;
      }
    }
  }
  if (!problems.empty()) {
    fail(problems.list().front().problem,
         "the runtime's description of its layout cannot be read: ", problems.list().front().message);
  }
  if (tries < limits::contract_descriptors ||
      (!mappings.empty() && mappings.front().path.ends_with("/libcoreclr.so"))) {
    fail(Problem::unsupported, "its runtime does not say where its code is, as .NET 10 and later do; `jit -- COMMAND` "
                               "captures .NET 8 and 9");
  }
  fail(Problem::wrong_input, "has no .NET runtime loaded");
}

/// False for one that describes something else, as the collector's does.
bool Contract::read_descriptor(uint64_t address) {
  const auto descriptor = memory_.read<ContractDescriptor>(address);
  require_sound(descriptor.text_size <= limits::contract_text, "its text is too long");
  const std::map<std::string, std::string> leaves =
      read_json_leaves(Bytes(memory_.read(descriptor.text, descriptor.text_size)).chars());
  require_sound(!leaves.empty(), "its text is not JSON, as when libcoreclr.so here is another build");
  if (!leaves.contains("contracts.ExecutionManager")) {
    return false;
  }
  numbers_.clear();
  for (const auto& [path, text] : leaves) {
    // A value can be followed by its type, and in brackets it is an index into the descriptor's pointers.
    const std::string_view name = std::string_view(path).substr(0, path.find('['));
    const std::string_view indices = std::string_view(path).substr(name.size());
    const uint64_t value = std::strtoull(text.c_str(), nullptr, 0);
    const std::string key(name.substr(name.find('.') + 1));
    if (name == "globals.RuntimeProductVersionString" && indices == "[0]") {
      release_ = text;
    } else if (name.starts_with("globals.") && indices == "[0][0]" && value < descriptor.pointer_count) {
      numbers_[key] = memory_.pointer(descriptor.pointers + (value * sizeof(uint64_t)));
    } else if ((name.starts_with("globals.") || name.starts_with("types.")) && (indices.empty() || indices == "[0]")) {
      numbers_[key] = value;
    }
  }
  for (const auto& [part, older] : known_parts) {
    const auto version = leaves.find(concat("contracts.", part));
    if (version != leaves.end() && version->second != older && version->second != "c1") {
      newer_parts_.push_back(concat(part, ' ', version->second));
    }
  }
  return true;
}

uint64_t Contract::number(std::string_view name) const {
  const auto found = numbers_.find(name);
  if (found == numbers_.end()) {
    fail(Problem::unsupported, "the runtime does not publish ", name);
  }
  return found->second;
}

} // namespace r2rscope

#include "sources/process/helpers.h"

#include "base/diagnostics.h"
#include "base/limits.h"

#include <algorithm>
#include <functional>
#include <ranges>

namespace r2rscope {
namespace {

constexpr size_t most_helpers = 1024;

/// Values by their indices.
using KnownEntries = std::map<size_t, uint64_t>;

/// The first address in a library at which these bytes stand and which `fits`.
std::optional<uint64_t> find_in_library(const AddressSpace& memory, std::string_view library, std::string_view bytes,
                                        const std::function<bool(uint64_t)>& fits) {
  size_t room = limits::runtime_size;
  size_t tries = most_helpers;
  for (const ProcessMapping& mapping : mappings_of_library(memory, library) | std::views::reverse) {
    const std::vector<uint8_t> stored = memory.read_some(mapping.start, std::min<uint64_t>(mapping.pages.size, room));
    const std::string_view chars = Bytes(stored).chars();
    room -= chars.size();
    for (size_t at = 0; tries > 0 && (at = chars.find(bytes, at)) != std::string_view::npos; ++at, --tries) {
      if (fits(mapping.start + at)) {
        return mapping.start + at;
      }
    }
  }
  return std::nullopt;
}

/// An array of pointers.
std::optional<uint64_t> find_table(const AddressSpace& memory, std::string_view library, const KnownEntries& known) {
  if (known.empty()) {
    return std::nullopt;
  }
  const uint64_t before = known.begin()->first * sizeof(uint64_t);
  const auto first = std::bit_cast<std::array<char, sizeof(uint64_t)>>(known.begin()->second);
  const std::optional<uint64_t> found =
      find_in_library(memory, library, {first.data(), first.size()}, [&](uint64_t at) {
        return std::ranges::all_of(known, [&](const auto& entry) {
          uint64_t value = 0;
          succeeds([&] { value = memory.pointer(at - before + (entry.first * sizeof value)); });
          return value == entry.second;
        });
      });
  return found ? std::optional(*found - before) : std::nullopt;
}

std::vector<std::string> helper_names(const AddressSpace& memory) {
  constexpr std::string_view jit = "libclrjit.so";
  const std::string first = concat(helper_prefix, "UNDEF", '\0');
  const std::optional<uint64_t> text = find_in_library(memory, jit, first, [](uint64_t) { return true; });
  const std::optional<uint64_t> table = text ? find_table(memory, jit, {{0, *text}}) : std::nullopt;
  std::vector<std::string> names;
  while (table && names.size() < most_helpers) {
    std::string name = memory.read_utf8(memory.pointer(*table + (names.size() * sizeof(uint64_t))));
    if (!name.starts_with(helper_prefix)) {
      break;
    }
    names.push_back(std::move(name));
  }
  return names;
}

/// The entry of a helper that the runtime chooses as it starts is one more than its index in a second table.
std::vector<uint64_t> helper_entries(const AddressSpace& memory, const std::map<std::string, uint64_t>& published,
                                     const std::vector<std::string>& names) {
  constexpr std::string_view runtime = "libcoreclr.so";
  KnownEntries all;
  KnownEntries fixed;
  for (size_t index = 0; index < names.size(); ++index) {
    if (const auto found = published.find(names[index]); found != published.end()) {
      all.emplace(index, found->second);
      if (names[index].ends_with("_MAYBEFROZEN")) {
        fixed.emplace(index, found->second);
      }
    }
  }
  const std::optional<uint64_t> table = fixed.size() > 1 ? find_table(memory, runtime, fixed) : std::nullopt;
  std::vector<uint64_t> entries = memory.read_pointers(table.value_or(0), table ? names.size() : 0);
  const auto is_chosen = [](uint64_t entry) { return entry - 1 < most_helpers; };
  KnownEntries chosen;
  for (const auto& [index, entry] : table ? all : KnownEntries()) {
    if (is_chosen(entries[index])) {
      chosen.emplace(entries[index] - 1, entry);
    }
  }
  const std::optional<uint64_t> second = find_table(memory, runtime, chosen);
  for (uint64_t& entry : entries) {
    if (is_chosen(entry)) {
      entry = second ? memory.pointer(*second + ((entry - 1) * sizeof entry)) : 0;
    }
  }
  return entries;
}

} // namespace

std::vector<std::pair<uint64_t, std::string>> published_helpers(const Contract& runtime) {
  std::vector<std::pair<uint64_t, std::string>> symbols;
  const size_t count =
      runtime.has("AuxiliarySymbols") ? runtime.memory().read<uint32_t>(runtime.global("AuxiliarySymbolCount")) : 0;
  for (size_t index = 0; index < std::min(count, most_helpers); ++index) {
    const uint64_t symbol = runtime.global("AuxiliarySymbols") + (index * runtime.size_of("AuxiliarySymbolInfo"));
    symbols.emplace_back(runtime.pointer(symbol, "AuxiliarySymbolInfo.Address"),
                         runtime.memory().read_utf8(runtime.pointer(symbol, "AuxiliarySymbolInfo.Name")));
  }
  return symbols;
}

std::map<uint64_t, std::string> find_helpers(const Contract& runtime) {
  std::map<std::string, uint64_t> published;
  for (const auto& [entry, name] : published_helpers(runtime)) {
    published.emplace(name, entry);
  }
  std::map<uint64_t, std::string> helpers;
  succeeds([&] {
    const std::vector<std::string> names =
        published.empty() ? std::vector<std::string>() : helper_names(runtime.memory());
    const std::vector<uint64_t> entries = helper_entries(runtime.memory(), published, names);
    for (size_t index = 0; index < entries.size(); ++index) {
      helpers.emplace(entries[index], names[index]);
    }
  });
  for (const auto& [name, entry] : published) {
    helpers.emplace(entry, name);
  }
  helpers.erase(0);
  return helpers;
}

} // namespace r2rscope

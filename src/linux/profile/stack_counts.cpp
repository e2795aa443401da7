#include "linux/profile/stack_counts.h"

#include "base/limits.h"

#include <ranges>

namespace r2rscope {
namespace {

template <class Map> uint32_t number_in(Map& map, const typename Map::key_type& key) {
  return map.try_emplace(key, static_cast<uint32_t>(map.size())).first->second;
}

/// What `convert` makes of each key, in the order of their numbers.
template <class Map, class Convert> auto in_order(const Map& map, const Convert& convert) {
  std::vector<std::invoke_result_t<Convert, typename Map::key_type>> elements(map.size());
  for (const auto& [key, number] : map) {
    elements[number] = convert(key);
  }
  return elements;
}

uint64_t joined(uint32_t high, uint32_t low) { return (uint64_t{high} << 32) | low; }
uint32_t high_half(uint64_t key) { return static_cast<uint32_t>(key >> 32); }
uint32_t low_half(uint64_t key) { return static_cast<uint32_t>(key); }

} // namespace

uint32_t StackCounts::place_in(uint32_t body, uint32_t native) { return number_in(places_, {body, native}); }

uint32_t StackCounts::place_of(std::string_view symbol, std::string_view library, SymbolKind kind) {
  return number_in(places_, {.symbol = number_in(symbols_, Symbol(symbol, library, kind))});
}

void StackCounts::name_thread(uint32_t id, std::string_view name) { running_[id] = name; }

void StackCounts::start_thread(uint32_t id, uint32_t parent) {
  if (const auto named = running_.find(parent); named != running_.end()) {
    name_thread(id, std::string(named->second));
  }
}

/// A program that starts threads without end must not make the profile grow without end.
uint32_t StackCounts::number_of_thread(uint32_t id) {
  const auto named = running_.find(id);
  Thread thread(id, named != running_.end() ? named->second : "[unnamed]");
  if (threads_.size() >= limits::profile_threads && !threads_.contains(thread)) {
    const bool has_room = threads_.size() < 2 * limits::profile_threads || threads_.contains({0, thread.second});
    thread = {0, has_room ? thread.second : "[other threads]"};
  }
  return number_in(threads_, thread);
}

void StackCounts::add(uint32_t thread, std::span<const uint32_t> places) {
  uint32_t frame = CapturedFrame::none;
  for (const uint32_t place : std::views::reverse(places)) {
    frame = number_in(frames_, joined(frame, place));
  }
  ++counts_[joined(frame, number_of_thread(thread))];
}

void StackCounts::write(CapturedProfile profile, std::span<const uint32_t> stored_bodies, CaptureWriter& writer) const {
  const std::vector symbols = in_order(symbols_, [&](const Symbol& symbol) {
    const auto& [name, library, kind] = symbol;
    return CapturedSymbol{writer.text(name), writer.text(library), kind};
  });
  const std::vector threads = in_order(
      threads_, [&](const Thread& thread) { return CapturedThread{thread.first, writer.text(thread.second)}; });
  const std::vector places = in_order(places_, [&](CapturedPlace place) {
    place.body = place.body != 0 ? stored_bodies[place.body - 1] : 0;
    return place;
  });
  const std::vector frames =
      in_order(frames_, [](uint64_t key) { return CapturedFrame{high_half(key), low_half(key)}; });
  std::vector<CapturedStack> stacks;
  for (const auto& [key, count] : counts_) {
    for (uint64_t rest = count; rest > 0; rest -= stacks.back().samples) {
      stacks.push_back({high_half(key), low_half(key), low_half(std::min<uint64_t>(rest, UINT32_MAX))});
    }
  }

  profile.symbols = StoredArray<CapturedSymbol>::of(symbols);
  profile.threads = StoredArray<CapturedThread>::of(threads);
  profile.places = StoredArray<CapturedPlace>::of(places);
  profile.frames = StoredArray<CapturedFrame>::of(frames);
  profile.stacks = StoredArray<CapturedStack>::of(stacks);
  writer.add(profile);
}

} // namespace r2rscope

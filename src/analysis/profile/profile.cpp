#include "analysis/profile/profile.h"

#include "analysis/profile/parts.h"
#include "base/escape.h"
#include "model/code_map.h"
#include "model/code_positions.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <unordered_map>

namespace r2rscope {
namespace {

class ProfileBuilder {
public:
  ProfileBuilder(const CodeSource& source, const Samples& samples)
      : source_(source), samples_(samples), reader_(source), profile_{&source, &samples} {}

  Profile build(Diagnostics& diagnostics) && {
    find_frames(diagnostics);
    build_calls();
    count_totals();
    count_lines_and_bodies();
    profile_.parts = find_parts(source_, samples_);
    std::ranges::stable_sort(profile_.bodies, std::greater(), &Profile::Body::self);
    return std::move(profile_);
  }

private:
  uint32_t function_named(std::string_view name, std::string_view library = {}, std::optional<SymbolKind> kind = {}) {
    const auto [entry, is_new] =
        functions_.try_emplace(concat(name, '\n', library), static_cast<uint32_t>(profile_.functions.size()));
    if (is_new) {
      profile_.functions.push_back({std::string(name), std::string(library), kind});
    }
    return entry->second;
  }

  Profile::Frame managed_frame(std::string_view name, bool is_inlined, const SequencePoint* point) {
    const bool has_line = point != nullptr && !point->is_hidden();
    return {function_named(name), is_inlined, has_line ? point->document : nullptr, has_line ? point->line : 0};
  }

  void find_frames(Diagnostics& diagnostics) {
    profile_.frames_of_place.resize(samples_.places.size());
    std::map<const Method*, std::vector<size_t>> places_in;
    for (size_t index = 0; index < samples_.places.size(); ++index) {
      if (const Samples::Place& place = samples_.places[index]; place.body != nullptr) {
        places_in[place.body].push_back(index);
      } else {
        const Samples::Symbol& symbol = samples_.symbols[place.symbol];
        profile_.frames_of_place[index] = {
            {function_named(concat(Escaped{symbol.name}), concat(Escaped{symbol.library}), symbol.kind)}};
      }
    }
    for (const auto& [method, places] : places_in) {
      find_frames_in(*method, places, diagnostics);
    }
  }

  void find_frames_in(const Method& method, std::span<const size_t> places, Diagnostics& diagnostics) {
    const MethodBody* body = reader_.read(method, stretch_parts(true), diagnostics);
    if (body == nullptr) {
      for (const size_t place : places) {
        profile_.frames_of_place[place] = {{function_named("[unknown]", {}, SymbolKind::unknown)}};
      }
      return;
    }

    std::vector<CodePosition> positions;
    find_code_positions(*body, positions);
    const InlineTree tree(*body);
    // A funclet counts as its method.
    const Stretch whole{.positions = positions, .inlines = &tree};
    for (const size_t place : places) {
      const Frames found = frames_at(whole, Rva{samples_.places[place].native});
      std::vector<Profile::Frame>& frames = profile_.frames_of_place[place];
      for (const InlinedFrame& inlinee : found.inlined) {
        frames.push_back(managed_frame(inlinee.name, true, inlinee.point));
      }
      frames.push_back(managed_frame(body->name.view(), false, &found.position->point));
    }

    const BodySamples* own = samples_.of(method);
    profile_.bodies.push_back({&method, function_named(body->name.view()), std::string(body->texts.view(body->tier)),
                               own != nullptr ? own->total : 0});
  }

  uint32_t call_of(uint32_t caller, const Profile::Frame& frame) {
    const uint64_t key = (uint64_t{caller} << 32) | (frame.function << 1) | (frame.is_inlined ? 1 : 0);
    const auto [entry, is_new] = calls_.try_emplace(key, static_cast<uint32_t>(profile_.calls.size()));
    if (is_new) {
      if (profile_.calls.size() == limits::profile_calls) {
        fail(Problem::limit, "its stacks have more than the limit of ", limits::profile_calls, " distinct frames");
      }
      profile_.calls.push_back({caller, frame.function, frame.is_inlined});
    }
    return entry->second;
  }

  void build_calls() {
    std::vector<uint32_t> call_of_frame;
    call_of_frame.reserve(samples_.frames.size());
    for (const CapturedFrame& frame : samples_.frames) {
      uint32_t call = frame.caller != CapturedFrame::none ? call_of_frame[frame.caller] : Profile::none;
      for (const Profile::Frame& each : std::views::reverse(profile_.frames_of_place[frame.place])) {
        call = call_of(call, each);
      }
      call_of_frame.push_back(call);
    }

    std::map<std::pair<uint32_t, uint32_t>, uint64_t> counts;
    for (const CapturedStack& stack : samples_.stacks) {
      counts[{stack.thread, call_of_frame[stack.frame]}] += stack.samples;
    }
    for (const auto& [key, count] : counts) {
      profile_.stacks.push_back({key.second, key.first, count});
    }
  }

  /// Walks the tree depth first, so that a call is known to be its function's outermost without a search.
  void count_totals() {
    const std::vector<Profile::Call>& calls = profile_.calls;
    std::vector<uint64_t> totals(calls.size());
    for (const Profile::Stack& stack : profile_.stacks) {
      totals[stack.call] += stack.samples;
      profile_.functions[calls[stack.call].function].self += stack.samples;
    }
    std::vector<uint32_t> first_callee(calls.size(), Profile::none);
    std::vector<uint32_t> next_sibling(calls.size());
    uint32_t call = Profile::none;
    for (auto index = static_cast<uint32_t>(calls.size()); index-- > 0;) {
      const uint32_t caller = calls[index].caller;
      next_sibling[index] = std::exchange(caller != Profile::none ? first_callee[caller] : call, index);
      if (caller != Profile::none) {
        totals[caller] += totals[index];
      }
    }

    std::vector<uint32_t> open_calls(profile_.functions.size());
    while (call != Profile::none) {
      if (open_calls[calls[call].function]++ == 0) {
        Profile::Function& function = profile_.functions[calls[call].function];
        function.total += totals[call];
        function.inlined += calls[call].is_inlined ? totals[call] : 0;
      }
      uint32_t next = first_callee[call];
      for (; next == Profile::none && call != Profile::none; call = calls[call].caller) {
        --open_calls[calls[call].function];
        next = next_sibling[call];
      }
      call = next;
    }
  }

  void count_lines_and_bodies() {
    std::vector<uint64_t> self(samples_.places.size());
    for (const CapturedStack& stack : samples_.stacks) {
      self[samples_.frames[stack.frame].place] += stack.samples;
    }

    // Files of one name in different assemblies are told apart by the function.
    std::map<std::tuple<std::string_view, uint32_t, uint32_t>, uint64_t> lines;
    std::vector<std::map<const Method*, uint64_t>> bodies(profile_.functions.size());
    for (size_t place = 0; place < self.size(); ++place) {
      const std::vector<Profile::Frame>& frames = profile_.frames_of_place[place];
      if (const Profile::Frame& inner = frames.front(); inner.document != nullptr && self[place] > 0) {
        lines[{inner.document->file_name(), inner.line, inner.function}] += self[place];
      }
      if (const Method* body = samples_.places[place].body) {
        std::ranges::for_each(frames, [&](const Profile::Frame& each) { bodies[each.function][body] += self[place]; });
      }
    }

    for (const auto& [key, count] : lines) {
      const auto& [file, line, function] = key;
      profile_.lines.push_back({function, concat(Escaped{file}), line, count});
    }
    std::ranges::stable_sort(profile_.lines, std::greater(), &Profile::Line::self);
    for (size_t function = 0; function < bodies.size(); ++function) {
      std::vector<const Method*>& sorted = profile_.functions[function].bodies;
      std::ranges::copy(std::views::keys(bodies[function]), std::back_inserter(sorted));
      std::ranges::stable_sort(sorted, std::greater(), [&](const Method* body) { return bodies[function][body]; });
    }
  }

  const CodeSource& source_;
  const Samples& samples_;
  MethodReader reader_;
  Profile profile_;
  std::unordered_map<std::string, uint32_t> functions_;
  std::unordered_map<uint64_t, uint32_t> calls_;
};

} // namespace

Profile Profile::of(const CodeSource& source, Diagnostics& diagnostics) {
  if (source.samples() == nullptr) {
    fail(Problem::wrong_input, "has no samples; `r2rscope profile --save` makes a capture that has");
  }
  return ProfileBuilder(source, *source.samples()).build(diagnostics);
}

std::vector<uint32_t> Profile::ranked_by(uint64_t Function::* count) const {
  std::vector<uint32_t> order(functions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](uint32_t left, uint32_t right) {
    return std::tie(functions[right].*count, functions[left].name, left) <
           std::tie(functions[left].*count, functions[right].name, right);
  });
  return order;
}

} // namespace r2rscope

#include "sources/capture/captured_samples.h"

#include "base/limits.h"

#include <unordered_map>

namespace r2rscope {
namespace {

template <class Element> void require_element(bool holds, StoredArray<Element> array, size_t index, const char* what) {
  if (!holds) {
    array.bytes.fail(index * sizeof(Element), "has ", what, " that refers to nothing");
  }
}

void read_places(const CapturedCode& capture, const CapturedProfile& profile, Samples& samples) {
  std::unordered_map<uint32_t, const Method*> bodies;
  for (const Method& method : capture.methods().all()) {
    bodies[capture.body(method).number] = &method;
  }
  const auto unreadable = static_cast<uint32_t>(samples.symbols.size());
  samples.symbols.push_back({"[unknown]"});

  for (size_t index = 0; index < profile.places.size(); ++index) {
    const CapturedPlace place = profile.places[index];
    if (const auto body = bodies.find(place.body); body != bodies.end()) {
      require_element(place.native < capture.body(*body->second).code.size(), profile.places, index, "a place");
      samples.places.push_back({body->second, place.native});
    } else {
      require_element(place.body != 0 || place.symbol < unreadable, profile.places, index, "a place");
      samples.places.push_back({.symbol = place.body == 0 ? place.symbol : unreadable});
    }
  }
}

void read_frames(const CapturedProfile& profile, Samples& samples) {
  std::vector<uint32_t> depths;
  for (size_t index = 0; index < profile.frames.size(); ++index) {
    const CapturedFrame frame = profile.frames[index];
    const bool is_outermost = frame.caller == CapturedFrame::none;
    require_element((is_outermost || frame.caller < index) && frame.place < samples.places.size(), profile.frames,
                    index, "a frame");
    depths.push_back(is_outermost ? 1 : depths[frame.caller] + 1);
    if (depths.back() > limits::stack_depth) {
      fail(Problem::limit, "has a stack deeper than the limit of ", limits::stack_depth, " frames");
    }
    samples.frames.push_back(frame);
  }
}

void read_stacks(const CapturedProfile& profile, Samples& samples) {
  for (size_t index = 0; index < profile.stacks.size(); ++index) {
    const CapturedStack stack = profile.stacks[index];
    require_element(stack.frame < samples.frames.size() && stack.thread < samples.threads.size(), profile.stacks, index,
                    "a stack");
    samples.stacks.push_back(stack);
    samples.total += stack.samples;
    if (const Samples::Place& place = samples.places[samples.frames[stack.frame].place]; place.body != nullptr) {
      BodySamples& body = samples.bodies[place.body->function];
      body.total += stack.samples;
      body.by_offset[place.native] += stack.samples;
    }
  }
  for (auto& [function, body] : samples.bodies) {
    body.of_all = samples.total;
  }
}

} // namespace

Samples read_samples(const CapturedCode& capture, const CapturedProfile& profile) {
  const Capture& records = capture.records();
  if (profile.frequency == 0) {
    fail(Problem::damaged, "the profile does not say how often it sampled");
  }
  Samples samples{.lost = profile.lost,
                  .frequency = profile.frequency,
                  .milliseconds = profile.milliseconds,
                  .event = records.text(profile.event),
                  .has_kernel = profile.has_kernel};
  for (size_t index = 0; index < profile.symbols.size(); ++index) {
    const CapturedSymbol symbol = profile.symbols[index];
    samples.symbols.push_back({records.text(symbol.name).substr(0, limits::long_name),
                               records.text(symbol.library).substr(0, limits::long_name),
                               symbol.kind <= SymbolKind::kernel ? symbol.kind : SymbolKind::unknown});
  }
  for (size_t index = 0; index < profile.threads.size(); ++index) {
    const CapturedThread thread = profile.threads[index];
    samples.threads.push_back({thread.id, records.text(thread.name).substr(0, limits::long_name)});
  }
  read_places(capture, profile, samples);
  read_frames(profile, samples);
  read_stacks(profile, samples);
  return samples;
}

} // namespace r2rscope

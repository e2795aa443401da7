#include "sources/capture/capture_layout.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace r2rscope {
namespace {

void add_body(CaptureLayout& layout, const Capture& capture, uint32_t index, Rva rva) {
  const CapturedBody& body = capture.bodies[index];
  Method method = definition_of(capture.method(body.method), capture);
  uint64_t total = 0;
  for (size_t each = 0; each < body.functions.size(); ++each) {
    total += body.functions[each].size;
  }
  if (total != body.code.size()) {
    body.functions.bytes.fail(0, "has functions of ", total, " bytes in code of ", body.code.size());
  }
  method.function = static_cast<uint32_t>(layout.functions.size());
  layout.methods.push_back(method);
  for (size_t each = 0; each < body.functions.size(); ++each) {
    layout.functions.push_back({{rva, body.functions[each].size}});
    layout.body_of_function.push_back(index);
    rva = layout.functions.back().code.end();
  }
}

void keep_tier(std::vector<uint32_t>& indices, const Capture& capture, const TierChoice& choice) {
  const auto tier_of = [&](const CapturedBody& body) {
    std::string_view name;
    succeeds([&] { name = capture.text(body.tier); });
    return name;
  };
  std::unordered_map<MethodId, size_t> best;
  for (const CapturedBody& body : capture.bodies) {
    best[body.method] = std::max(best[body.method], rank_of_tier(tier_of(body)));
  }
  std::erase_if(indices, [&](uint32_t index) {
    const CapturedBody& body = capture.bodies[index];
    return choice.is_best ? rank_of_tier(tier_of(body)) < best[body.method] : tier_of(body) != choice.name;
  });
}

} // namespace

/// An RVA is the low half of the address if all the code has the same high half, and otherwise counts from just
/// below the first body. A body that is too far for that, or overlaps another, goes after the one before it.
CaptureLayout CaptureLayout::of(const Capture& capture, const TierChoice& tier, Diagnostics& diagnostics) {
  constexpr uint64_t page_mask = 0xffff;
  constexpr uint64_t farthest = 0xc000'0000;
  const std::vector<CapturedBody>& bodies = capture.bodies;
  if (bodies.empty()) {
    return {};
  }
  std::vector<uint32_t> order(bodies.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t index) { return bodies[index].address; });
  const auto extent = [](const CapturedBody& body) { return body.code.size() + body.data.size(); };
  const uint64_t lowest = bodies[order.front()].address;
  const bool shares_high_half = (bodies[order.back()].address + extent(bodies[order.back()])) >> 32 == lowest >> 32;
  const uint64_t base = lowest & ~(shares_high_half ? UINT32_MAX : page_mask);

  if (!tier.is_all()) {
    keep_tier(order, capture, tier);
  }

  CaptureLayout layout;
  std::vector<AddressMap::Segment> segments;
  uint64_t end = 0;
  for (const uint32_t index : order) {
    const CapturedBody& body = bodies[index];
    const uint64_t own = body.address - base;
    const uint64_t start = own >= end && (shares_high_half || own < farthest) ? own : end;
    diagnostics.attempt([&] {
      if (start + extent(body) > UINT32_MAX) {
        body.code.fail(0, "does not fit in 32 bits of address with the rest");
      }
      const RvaRange code{Rva{static_cast<uint32_t>(start)}, static_cast<uint32_t>(body.code.size())};
      add_body(layout, capture, index, code.rva);
      segments.push_back({"code", code, body.code});
      if (!body.data.empty()) {
        segments.push_back({"data", {code.end(), static_cast<uint32_t>(body.data.size())}, body.data});
      }
      end = start + extent(body);
    });
  }
  layout.addresses = {base, std::move(segments)};
  return layout;
}

Method definition_of(const CapturedMethod& method, const Capture& capture) {
  if (method.module > capture.modules.size()) {
    fail(Problem::damaged, "the capture has no module ", method.module);
  }
  return {
      .module = ModuleIndex{method.module}, .token = Token{method.token}, .is_async_variant = method.is_async_variant};
}

MemberReference read_instance(const Method& method, Bytes instance, TypeStore& types) {
  MemberReference reference{.module = method.module, .token = method.token, .async_variant = method.is_async_variant};
  if (ByteReader reader(instance.as("generic arguments")); !reader.at_end()) {
    const bool has_owner = reader.byte() != 0;
    const uint32_t arguments = reader.checked_count(static_cast<uint32_t>(reader.leb128()));
    reference.owner = types.read(reader, {}, {}, has_owner ? 1 : 0);
    reference.arguments = types.read(reader, {}, {}, arguments);
  }
  return reference;
}

} // namespace r2rscope

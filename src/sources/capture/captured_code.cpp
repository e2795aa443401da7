#include "sources/capture/captured_code.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <numeric>

namespace r2rscope {
namespace {

std::atomic_flag& capture_was_read() {
  static std::atomic_flag flag;
  return flag;
}

} // namespace

bool CapturedCode::any_was_read() { return capture_was_read().test(); }

ImageHeader CapturedCode::read_header(Bytes file, Diagnostics& diagnostics) {
  capture_was_read().test_and_set();
  const auto code = std::make_shared<CapturedCode>();
  code->records_ = Capture::read(file, diagnostics);
  const Capture& records = code->records_;
  for (const CapturedDocument& stored : records.documents) {
    Document& document = code->documents_.emplace_back();
    document.row = static_cast<uint32_t>(code->documents_.size());
    diagnostics.attempt([&] { document.path = records.text(stored.name); });
  }
  ImageHeader header;
  header.addresses = code->lay_out(diagnostics);
  header.machine = static_cast<uint16_t>(records.runtime.machine);
  header.version = {static_cast<uint16_t>(records.runtime.major), static_cast<uint16_t>(records.runtime.minor)};
  header.target = target_of_machine(header.machine);
  header.target.features = features_of(header.version);
  header.capture = code;
  return header;
}

/// An RVA is the low half of the address if all the code has the same high half, and otherwise counts from just
/// below the first body. A body that is too far for that, or overlaps another, goes after the one before it.
AddressMap CapturedCode::lay_out(Diagnostics& diagnostics) {
  constexpr uint64_t page_mask = 0xffff;
  constexpr uint64_t farthest = 0xc000'0000;
  const std::vector<CapturedBody>& bodies = records_.bodies;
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
      add_body(index, code.rva);
      segments.push_back({"code", code, body.code});
      if (!body.data.empty()) {
        segments.push_back({"data", {code.end(), static_cast<uint32_t>(body.data.size())}, body.data});
      }
      end = start + extent(body);
    });
  }
  return {base, std::move(segments)};
}

void CapturedCode::add_body(uint32_t index, Rva rva) {
  const CapturedBody& body = records_.bodies[index];
  Method method = definition(records_.method(body.method));
  uint64_t total = 0;
  for (size_t each = 0; each < body.functions.size(); ++each) {
    total += body.functions[each].size;
  }
  if (total != body.code.size()) {
    body.functions.bytes.fail(0, "has functions of ", total, " bytes in code of ", body.code.size());
  }
  method.function = static_cast<uint32_t>(functions_.size());
  methods_.push_back(method);
  for (size_t each = 0; each < body.functions.size(); ++each) {
    functions_.push_back({{rva, body.functions[each].size}});
    body_of_function_.push_back(index);
    rva = functions_.back().code.end();
  }
}

std::optional<Rva> CapturedCode::rva_of(uint64_t process_address) const {
  const auto after =
      std::ranges::upper_bound(methods_, process_address, {}, [&](const Method& each) { return body(each).address; });
  if (after == methods_.begin() || process_address - body(after[-1]).address >= body(after[-1]).code.size()) {
    return std::nullopt;
  }
  return functions_[after[-1].function].code.rva + static_cast<uint32_t>(process_address - body(after[-1]).address);
}

Method CapturedCode::definition(const CapturedMethod& method) const {
  if (method.module > records_.modules.size()) {
    fail(Problem::damaged, "the capture has no module ", method.module);
  }
  return {
      .module = ModuleIndex{method.module}, .token = Token{method.token}, .is_async_variant = method.is_async_variant};
}

void CapturedCode::read_source(const CapturedMethod& method, MethodSource& source) const {
  source.clear();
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

} // namespace r2rscope

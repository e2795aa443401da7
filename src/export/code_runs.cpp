#include "export/code_runs.h"

#include "sources/capture/captured_code.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace r2rscope {

CodeRuns::CodeRuns(const CodeSource& capture, const ProcessPlacement& placement) {
  // No image fits in a gap of a page, and headers of this size have room for a segment.
  constexpr uint64_t page = 0x1000;
  constexpr uint64_t header_room = 64;
  constexpr size_t other_headers = 4;

  choose_bodies(capture, placement.tables);
  for (Body& body : bodies_) {
    const uint64_t end = runs_.empty() ? 0 : runs_.back().end();
    const auto other = std::ranges::lower_bound(placement.other_bodies, end);
    if (runs_.empty() || body.address - end > page ||
        (other != placement.other_bodies.end() && *other < body.address)) {
      runs_.push_back({body.address});
    }
    runs_.back().size = body.address + body.code.size() - runs_.back().address;
    body.run = static_cast<uint32_t>(runs_.size() - 1);
  }

  // To find a line, perf adds one distance to any offset in a file. So for perf the gaps stay, as holes.
  uint64_t offset = align_up(header_room * (runs_.size() + other_headers), page);
  for (CodeRun& run : runs_) {
    const uint64_t first_page = runs_.front().address - (runs_.front().address % page);
    run.offset = placement.tables ? offset + (run.address - first_page) : std::exchange(offset, offset + run.size);
  }
}

void CodeRuns::choose_bodies(const CodeSource& capture, std::optional<uint64_t> tables) {
  struct Candidate {
    Body body;
    uint32_t sequence = 0;
  };
  const uint64_t lowest = tables.value_or(0);
  const uint64_t room = tables ? ProcessPlacement::reach_of_tables : UINT64_MAX;
  std::vector<Candidate> candidates;
  for (const Method& method : capture.methods().all()) {
    succeeds([&] {
      const Compilation compiled = capture.compilation_of(method).value_or(Compilation{});
      const Bytes code = as_capture(capture)->body(method).code;
      if (!code.empty() && compiled.address - lowest < room - code.size()) {
        candidates.push_back(
            {{capture.functions()[method.function].code.rva, compiled.address, code}, compiled.sequence});
      }
    });
  }

  std::ranges::sort(candidates, std::greater(), &Candidate::sequence);
  std::map<uint64_t, Body> by_end;
  for (const auto& [body, sequence] : candidates) {
    const uint64_t end = body.address + body.code.size();
    if (const auto next = by_end.upper_bound(body.address); next == by_end.end() || next->second.address >= end) {
      by_end.emplace(end, body);
    }
  }
  std::ranges::copy(std::views::values(by_end), std::back_inserter(bodies_));
}

const CodeRuns::Body* CodeRuns::find(Rva rva) const {
  const auto next = std::ranges::upper_bound(bodies_, rva, {}, &Body::rva);
  return next != bodies_.begin() && rva - next[-1].rva < next[-1].code.size() ? &next[-1] : nullptr;
}

const CodeRuns::Body& CodeRuns::require(Rva rva) const {
  const Body* body = find(rva);
  if (body == nullptr) {
    fail(Problem::damaged, "the code at ", rva, " lies in no body");
  }
  return *body;
}

uint64_t CodeRuns::address_of(Rva rva) const {
  const Body& body = require(rva);
  return body.address + (rva - body.rva);
}

void CodeRuns::write_code(Output& out) const {
  constexpr size_t batch_size = size_t{1} << 20;
  std::string batch;
  uint64_t start = 0;
  for (const Body& body : bodies_) {
    const uint64_t offset = runs_[body.run].offset + (body.address - runs_[body.run].address);
    if (batch.empty() || body.address == runs_[body.run].address || batch.size() > batch_size) {
      out.write_at(std::exchange(start, offset), std::exchange(batch, {}));
    }
    batch.resize(offset - start);
    batch += body.code.chars();
  }
  out.write_at(start, batch);
}

} // namespace r2rscope

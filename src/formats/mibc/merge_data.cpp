#include "formats/mibc/merge_data.h"

#include <algorithm>
#include <map>
#include <utility>

namespace r2rscope {
namespace {

using Records = std::vector<PgoRecord>;

/// Its `other` is the number.
constexpr uint32_t run_count_kind = 0x140;

int32_t sum_of_weights(int32_t one, int32_t other) {
  return static_cast<int32_t>(std::clamp<int64_t>(int64_t{one} + other, 0, INT32_MAX));
}

/// A count of four bytes is unsigned, however it was stored.
uint64_t count_in(const PgoRecord& record) {
  const auto count = static_cast<uint64_t>(record.values.front());
  return record.has_wide_values() ? std::min<uint64_t>(count, INT64_MAX) : static_cast<uint32_t>(count);
}

bool is_counter(const PgoRecord& record) { return record.values.size() == 1 && !record.is_histogram(); }

uint64_t highest_count(const Records& records) {
  uint64_t highest = 0;
  for (const PgoRecord& record : records) {
    highest = is_counter(record) ? std::max(highest, count_in(record)) : highest;
  }
  return highest;
}

int32_t take_run_count(Records& records) {
  const auto found = std::ranges::find(records, run_count_kind, &PgoRecord::kind);
  const int32_t runs = found != records.end() ? found->other : 1;
  std::erase_if(records, [](const PgoRecord& record) { return record.kind == run_count_kind; });
  return runs;
}

bool is_same_probe(const PgoRecord& one, const PgoRecord& other) {
  return one.il == other.il && one.kind == other.kind && one.other == other.other &&
         is_counter(one) == is_counter(other);
}

void merge_records(Records& total, Records more) {
  int32_t runs = take_run_count(total);
  const int32_t more_runs = take_run_count(more);
  if (std::ranges::equal(total, more, is_same_probe)) {
    runs = sum_of_weights(runs, more_runs);
    for (size_t index = 0; index < total.size(); ++index) {
      PgoRecord& record = total[index];
      if (is_counter(record)) {
        const uint64_t most = record.has_wide_values() ? INT64_MAX : UINT32_MAX;
        record.values.front() = static_cast<int64_t>(std::min(count_in(record) + count_in(more[index]), most));
      } else if (record.is_histogram()) {
        record.values.insert(record.values.end(), more[index].values.begin(), more[index].values.end());
        record.count = static_cast<int32_t>(record.values.size());
      }
    }
  } else if (highest_count(more) > highest_count(total)) {
    total = std::move(more);
    runs = more_runs;
  }
  total.push_back({.kind = run_count_kind, .count = 1, .other = runs});
}

} // namespace

void merge_data(MibcData& total, MibcData more) {
  total.weight += more.weight;
  if (!more.calls.empty()) {
    std::map<Token, int32_t> weights;
    total.calls.insert(total.calls.end(), more.calls.begin(), more.calls.end());
    for (const MibcData::Call& call : std::exchange(total.calls, {})) {
      weights[call.callee] = sum_of_weights(weights[call.callee], call.weight);
    }
    for (const auto& [callee, weight] : weights) {
      total.calls.push_back({callee, weight});
    }
  }
  if (total.records.empty()) {
    total.records = std::move(more.records);
  } else if (!more.records.empty()) {
    merge_records(total.records, std::move(more.records));
  }
}

} // namespace r2rscope

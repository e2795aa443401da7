#include "base/ordered_map.h"

#include "base/diagnostics.h"
#include "base/limits.h"

#include "support/inputs.h"

#include <numeric>

namespace r2rscope::test {

TEST(OrderedMap, ConsumesEveryPieceInOrder) {
  std::vector<size_t> consumed;
  ordered_map<size_t>({5000, 6}, stateless([](size_t piece, size_t& result) { result = piece; }),
                      [&](size_t, size_t result) { consumed.push_back(result); });
  std::vector<size_t> expected(5000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(consumed, expected);
}

TEST(OrderedMap, AnExceptionStopsAllWorkers) {
  const auto work = stateless([](size_t piece, int&) {
    if (piece == 100) {
      fail(Problem::output, "the disk is full");
    }
  });
  EXPECT_EQ(error_of([&] { ordered_map<int>({SIZE_MAX, 4}, work, [](size_t, int) {}); }), "the disk is full");
}

TEST(Diagnostics, RepeatsAreDroppedAndTheExcessIsCounted) {
  Diagnostics diagnostics;
  for (size_t index = 0; index < limits::diagnostics + 5; ++index) {
    diagnostics.add(Problem::damaged, concat(index));
    diagnostics.add(Problem::damaged, "0");
  }
  EXPECT_EQ(diagnostics.list().size(), limits::diagnostics + 1);
  EXPECT_THAT(diagnostics.list().back().message, testing::StartsWith("5 more problems"));
}

} // namespace r2rscope::test

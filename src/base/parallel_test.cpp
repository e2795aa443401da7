#include "base/parallel.h"

#include "base/diagnostics.h"
#include "base/limits.h"

#include "support/inputs.h"

#include <numeric>

namespace r2rscope::test {

TEST(OrderedLoop, ConsumesEveryPieceInOrder) {
  const OrderedLoop loop(5000, 6);
  std::vector<size_t> slots(loop.slots());
  std::vector<size_t> consumed;
  loop.run([&](size_t piece, size_t, size_t slot) { slots[slot] = piece; },
           [&](size_t slot) { consumed.push_back(slots[slot]); });
  std::vector<size_t> expected(5000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(consumed, expected);
}

TEST(OrderedLoop, AnExceptionStopsAllWorkers) {
  const auto produce = [](size_t piece, size_t, size_t) {
    if (piece == 100) {
      fail(Problem::output, "the disk is full");
    }
  };
  EXPECT_EQ(error_of([&] { OrderedLoop(SIZE_MAX, 4).run(produce, [](size_t) {}); }), "the disk is full");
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

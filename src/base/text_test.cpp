#include "base/text.h"

#include "base/block_writer.h"
#include "base/escape.h"
#include "base/key_index.h"
#include "support/inputs.h"

#include <map>
#include <random>

namespace r2rscope::test {

TEST(Text, PrintsSmallNumbersAsTheLibraryDoes) {
  for (int number = -120; number < 1100; ++number) {
    EXPECT_EQ(concat(number, '|'), std::to_string(number) + '|');
  }
}

TEST(Escaped, FindsAnyUnusualByteAtAnyPlaceInTextOfAnyLength) {
  for (size_t size = 1; size < 20; ++size) {
    for (size_t place = 0; place < size; ++place) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string text(size, place % 2 == 0 ? ' ' : '~');
        text[place] = static_cast<char>(byte);
        ASSERT_EQ(concat(Escaped{text}) == text, byte >= ' ' && byte <= '~') << size << ' ' << place << ' ' << byte;
      }
    }
  }
}

TEST(KeyIndex, AgreesWithAMapThroughGrowthAndClearing) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the test is to repeat.
  KeyIndex index;
  for (const uint32_t keys : {3000U, 10U, 500U}) {
    std::map<std::string, uint32_t> expected;
    for (uint32_t step = 0; step < keys * 3; ++step) {
      const std::string key = step == 5 ? "" : std::to_string(random() % keys);
      uint32_t& value = index[key];
      ASSERT_EQ(value, expected.contains(key) ? expected[key] : KeyIndex::absent);
      value = expected[key] = step;
    }
    index.clear();
  }
}

TEST(BlockWriter, WritesPiecesOfAnySizeAfterItsOffset) {
  StringOutput out;
  BlockWriter writer(out, 100);
  std::string expected(100, '\0');
  for (const size_t size : {5U, 262039U, 0U, 700000U, 1U, 300000U, 262144U, 9U}) {
    const std::string piece(size, static_cast<char>('a' + (expected.size() % 23)));
    writer.append(piece);
    expected += piece;
  }
  writer.flush();
  EXPECT_TRUE(out.contents() == expected);
}

} // namespace r2rscope::test

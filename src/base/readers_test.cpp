#include "base/readers.h"

#include "base/writers.h"
#include "support/inputs.h"

namespace r2rscope::test {

TEST(Bytes, NamesTheStructureAndTheFileOffsetOfAShortRead) {
  const Blob file{1, 2, 3, 4, 5, 6};
  const Bytes part = Bytes(file).slice(2, 3).as("widget");
  EXPECT_EQ(part.read<uint16_t>(1), 0x0504);
  EXPECT_EQ(error_of([&] { part.read<uint32_t>(1); }), "widget at offset 0x3: needs 4 bytes, but has 2");
  EXPECT_EQ(error_of([&] { part.from(4); }), "widget at offset 0x6: lies past the end, which is at 0x5");
  EXPECT_THAT(error_of([&] { part.slice(1, UINT64_MAX); }), testing::HasSubstr("but has 2"));
}

TEST(NibbleReader, ReadsTheLowNibbleFirstAndTheHighGroupFirst) {
  // 5; then 0o123 as 9, a, 3; then -2 as 5.
  const Blob blob{0x95, 0x3a, 0x05};
  NibbleReader reader(blob);
  EXPECT_EQ(reader.number(), 5U);
  EXPECT_EQ(reader.number(), 0123U);
  EXPECT_EQ(reader.signed_number(), -2);
  EXPECT_EQ(reader.bytes_used(), 3U);
}

TEST(NibbleReader, ReadsNumbersOfEveryLengthAtEveryDistanceFromTheEnd) {
  for (uint32_t value = 1; value < (1U << 30); value = (value * 2) + 1) {
    for (unsigned before = 0; before < 10; ++before) {
      NibbleWriter writer;
      for (unsigned index = 0; index <= before; ++index) {
        writer.number(index < before ? 7 : value);
      }
      std::vector<uint8_t> bytes = writer.bytes();
      const auto read_last = [&] {
        NibbleReader reader{Bytes(bytes)};
        for (unsigned index = 0; index < before; ++index) {
          reader.number();
        }
        return reader.number();
      };
      EXPECT_EQ(read_last(), value);
      bytes.pop_back();
      EXPECT_THAT(error_of(read_last), testing::HasSubstr("needs 1 byte"));
    }
  }
}

TEST(NibbleReader, RefusesANumberOfMoreThan32Bits) {
  const Blob largest{0xfb, 0xff, 0xff, 0xff, 0xff, 0x07};
  EXPECT_EQ(NibbleReader(largest).number(), UINT32_MAX);
  const Blob larger{0xfc, 0xff, 0xff, 0xff, 0xff, 0x07};
  EXPECT_THAT(error_of([&] { NibbleReader(larger).number(); }), testing::HasSubstr("wider than 32 bits"));
}

TEST(BitReader, ReadsAcrossBytesUpToTheLastBitAndNoFurther) {
  const Blob blob{0b1010'0101, 0b0000'1111};
  BitReader reader(blob);
  EXPECT_EQ(reader.bits(3), 0b101U);
  EXPECT_EQ(reader.bits(9), 0b1111'10100U);
  EXPECT_EQ(reader.bits(4), 0U);
  EXPECT_EQ(reader.bits(0), 0U);
  EXPECT_THAT(error_of([&] { reader.bit(); }), testing::HasSubstr("needs 1 byte"));
}

} // namespace r2rscope::test

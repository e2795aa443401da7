#include "arch/arm32/arm32.h"
#include "arch/arm32/unwind_ops.h"
#include "arch/arm64/unwind_ops.h"
#include "image/image.h"
#include "support/inputs.h"

#include <unordered_set>

namespace r2rscope {
namespace {

class ArmCorpus : public testing::Test {
protected:
  void SetUp() override {
    if (!std::filesystem::exists(test::corpus() / "linux-arm-8.0.6")) {
      GTEST_SKIP() << "the corpus lacks the Arm frameworks";
    }
  }

  /// Null for a file that is no ReadyToRun image.
  static std::unique_ptr<const Image> open(const std::filesystem::path& path) {
    Diagnostics diagnostics;
    std::unique_ptr<const Image> image;
    diagnostics.attempt([&] { image = Image::open(InputFile::open(path), {}, diagnostics); });
    return image;
  }

  /// Returns how many different records the image has.
  static size_t check_round_trips(const Image& image) {
    const bool is_arm32 = &image.architecture() == &arm32::architecture();
    const arm::XdataFormat& format = is_arm32 ? arm32::xdata_format() : arm64::xdata_format();
    std::unordered_set<Rva> seen;
    for (uint32_t index = 0; index < image.functions().size(); ++index) {
      if (const Rva rva = image.functions()[index].unwind; seen.insert(rva).second) {
        const Bytes record = image.addresses().find(rva);
        const arm::Xdata xdata = arm::decode_xdata(record, format);
        const Bytes stored = record.slice(0, arm::describe(xdata, format, record).size);
        if (Bytes(arm::encode_xdata(xdata, format)).chars() != stored.chars()) {
          ADD_FAILURE() << image.file().path() << " at " << raw(rva);
          break;
        }
      }
    }
    return seen.size();
  }
};

TEST_F(ArmCorpus, EveryUnwindRecordEncodesToItsOwnBytes) {
  size_t records = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(test::corpus())) {
    if (file.path().parent_path().filename().string().find("-arm") != std::string::npos) {
      const std::unique_ptr<const Image> image = open(file.path());
      records += image != nullptr ? check_round_trips(*image) : 0;
    }
  }
  RecordProperty("records", static_cast<int>(records));
  EXPECT_GT(records, 1'000'000);
}

} // namespace
} // namespace r2rscope

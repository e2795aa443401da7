#include "support/inputs.h"

#include <r2rscope/r2rscope.h>

namespace r2rscope::api {
namespace {

using testing::ElementsAreArray;
using testing::HasSubstr;

Image open_sample(std::string_view name) {
  return Image::open(std::filesystem::path(R2RSCOPE_SOURCE_DIR) / "tests/samples" / name);
}

TEST(Api, EncodesEachTableToItsStoredBytes) {
  for (const char* name : {"linux-x64/Demo.dll", "linux-arm64/Demo.dll", "linux-arm/Demo.dll", "net10/Demo.dll"}) {
    const Image image = open_sample(name);
    Reader reader(image);
    const std::vector<Method> methods = image.find_methods();
    EXPECT_GT(methods.size(), 30U);
    for (const Method& method : methods) {
      const Tables& tables = reader.tables(method);
      EXPECT_THAT(image.encode(tables.gc, tables.gc_bytes), ElementsAreArray(tables.gc_bytes)) << method.name;
      if (!tables.debug_bytes.empty()) {
        EXPECT_THAT(image.encode(tables.debug), ElementsAreArray(tables.debug_bytes)) << method.name;
      }
    }
    EXPECT_TRUE(reader.diagnostics().empty() && image.diagnostics().empty());
  }
}

TEST(Api, EncodesChangedGcInfoAndRefusesThatOfX86) {
  const Image image = open_sample("linux-x64/Demo.dll");
  Tables tables = Reader(image).tables(image.find_methods("Flow.Sum").at(0));
  const std::vector<uint8_t> before = image.encode(tables.gc, tables.gc_bytes);
  tables.gc.code_length += 1;
  EXPECT_NE(image.encode(tables.gc, tables.gc_bytes), before);
  EXPECT_THAT(test::error_of([&] { open_sample("win-x86/Demo.dll").encode(tables.gc, tables.gc_bytes); }),
              HasSubstr("x86 cannot be encoded"));
}

TEST(Api, InstructionsCoverTheCodeAndCarryTheListingsNotes) {
  const Image image = open_sample("linux-x64/Demo.dll");
  Reader reader(image, {.il = true});
  const Method method = image.find_methods("Flow.Regions").at(0);
  std::vector<uint8_t> code;
  for (const Function& function : reader.tables(method).functions) {
    code.insert(code.end(), function.code.begin(), function.code.end());
    EXPECT_EQ(image.methods_at(function.rva).at(0).index, method.index);
  }
  const std::string listing(reader.listing(method));
  std::vector<uint8_t> decoded;
  size_t position = 0;
  size_t il_notes = 0;
  for (const Instruction& instruction : reader.instructions(method)) {
    for (const Note& note : instruction.notes) {
      position = listing.find(note.text, position);
      il_notes += note.kind == "il" ? 1U : 0U;
    }
    position = listing.find(concat(HexDigits{raw(instruction.rva), 8}, "  ", HexBytes{instruction.bytes}), position);
    ASSERT_NE(position, std::string::npos);
    decoded.insert(decoded.end(), instruction.bytes.begin(), instruction.bytes.end());
  }
  EXPECT_EQ(decoded, code);
  EXPECT_GT(il_notes, 10U);
}

TEST(Api, NamesWhatIsWrong) {
  EXPECT_THAT(test::error_of([] { open_sample("il/Demo.dll"); }), HasSubstr("il/Demo.dll: is an IL-only assembly"));
  const Image image = open_sample("linux-x64/Demo.dll");
  EXPECT_THAT(test::error_of([&] { image.export_elf(image.path()); }), HasSubstr("will not be overwritten"));
  const Image capture = open_sample("captures/Shelf-1.capture");
  EXPECT_THAT(test::error_of([&] { capture.export_perf_map("map"); }), HasSubstr("cannot be exported"));
  EXPECT_THAT(test::error_of([&] { Reader(open_sample("win-x64/Demo.dll")).listing(image.find_methods().back()); }),
              HasSubstr("another image"));
}

} // namespace
} // namespace r2rscope::api

#include "model/code_map.h"
#include "model/il_printer.h"
#include "sources/input/input.h"
#include "support/inputs.h"

#include <algorithm>
#include <set>

namespace r2rscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::unique_ptr<const CodeSource> open_for_source(const std::filesystem::path& path) {
  Diagnostics diagnostics;
  return open_source(InputFile::open(path), {}, diagnostics);
}

TEST(IlBody, ReadsAFatHeaderWithBothFormsOfClause) {
  const test::Blob blob{0x1b, 0x30, 3,    0,    5,    0, 0, 0, 2, 0, 0, 0x11, // header
                        0x2b, 0xfe, 0xfe, 0x1a, 0x2a, 0, 0, 0,                // br.s to itself, rethrow, ret
                        0x81, 16,   0,    0,    2,    0, 0, 0, 2, 2, 0, 2,    0, 0, 0, 0, // a small finally, and more
                        0x41, 28,   0,    0,    0,    0, 0, 0, 0, 0, 0, 0,    4, 0, 0, 0,
                        4,    0,    0,    0,    1,    0, 0, 0, 7, 0, 0, 1};
  const IlBody body = IlBody::read(blob);
  EXPECT_EQ(std::tuple(body.max_stack, body.zeroes_locals, raw(body.local_signature)), std::tuple(3, true, 0x11000002));
  ASSERT_EQ(body.clauses.size(), 2);
  EXPECT_EQ(std::tuple(body.clauses[0].flags, body.clauses[0].handler_end), std::tuple(ExceptionClause::finally, 4));
  EXPECT_EQ(std::tuple(body.clauses[1].try_end, body.clauses[1].type_or_filter), std::tuple(4, 0x01000007));
  const std::vector<IlInstruction> code = body.instructions();
  ASSERT_EQ(code.size(), 3);
  EXPECT_EQ(code[0].target(0), 0);
  EXPECT_EQ(code[1].opcode->name, "rethrow");
}

TEST(IlBody, NamesWhatIsWrong) {
  const auto error = [](const test::Blob& blob) { return test::error_of([&] { IlBody::read(blob).instructions(); }); };
  EXPECT_THAT(error({0x00, 0x00}), HasSubstr("neither tiny nor fat"));
  EXPECT_THAT(error({0x06, 0x24}), HasSubstr("unknown opcode 0x24"));
  EXPECT_THAT(error({0x0a, 0xfe, 0x7f}), HasSubstr("unknown opcode 0xfe7f"));
  EXPECT_THAT(error({0x16, 0x45, 0xff, 0xff, 0xff, 0xff}), HasSubstr("IL body"));
  EXPECT_THAT(error({0x0b, 0x30, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x81, 0, 0, 0}), HasSubstr("less than its header"));
}

TEST(CodePositions, PrologsAndEpilogsTakeTheirNeighboursLinesWithinAFunclet) {
  const Document document;
  MethodBody body;
  body.size = 40;
  body.functions = {{}, {.offset = 30, .starts_funclet = true}};
  body.source.points = {{0, &document, 0}, {2, &document, 7}, {9, &document, 8}};
  body.debug.bounds = {{0, Bound::prolog},  {4, 0}, {6, 1}, {6, 3}, {20, Bound::epilog}, {25, Bound::no_mapping},
                       {30, Bound::prolog}, {32, 9}};
  std::vector<std::string> shown;
  std::vector<CodePosition> positions;
  find_code_positions(body, positions);
  shown.reserve(positions.size());
  for (const CodePosition& each : positions) {
    shown.push_back(concat(each.native, ' ', each.nearest_il, ' ', each.point.line));
  }
  EXPECT_THAT(shown, ElementsAre("0 0 7", "4 0 0", "6 3 7", "20 3 7", "25 -1 0", "30 9 8", "32 9 8"));
}

TEST(CodeMap, NamesFuncletsAndThunksAndNoPadding) {
  const std::unique_ptr<const CodeSource> image = open_for_source(test::sample("pdb/Demo.dll"));
  Diagnostics diagnostics;
  CodeMap map(*image, CodeMap::Detail::names);
  std::vector<std::string> regions;
  Rva reached{};
  for (const Stretch* stretch : map.all(diagnostics)) {
    EXPECT_GE(stretch->code.rva, reached);
    EXPECT_EQ(map.find(stretch->code.rva + (stretch->code.size - 1), diagnostics), stretch);
    EXPECT_EQ(map.find(reached, diagnostics), stretch->code.rva == reached ? stretch : nullptr);
    reached = stretch->code.end();
    if (stretch->name.starts_with("Demo.Flow.Regions(string)")) {
      regions.push_back(stretch->name.substr(25));
    }
  }
  EXPECT_THAT(regions, ElementsAre("", " [filter EH#0]", " [catch EH#0]", " [catch EH#1]", " [fault EH#2]"));
  EXPECT_FALSE(map.thunks(diagnostics).empty());
  EXPECT_TRUE(diagnostics.empty());
}

class RealCoreLib : public testing::TestWithParam<const char*> {
protected:
  void SetUp() override {
    const std::filesystem::path path = test::corpus() / GetParam() / "System.Private.CoreLib.dll";
    if (!std::filesystem::exists(path)) {
      GTEST_SKIP() << "the corpus lacks " << GetParam();
    }
    image = open_for_source(path);
  }

  std::unique_ptr<const CodeSource> image;
  Diagnostics diagnostics;
};

TEST_P(RealCoreLib, EveryIlBodyDecodesAndPrints) {
  IlPrinter printer(image->modules());
  Text text;
  size_t bodies = 0;
  const Metadata& metadata = image->modules().find({})->metadata();
  for (uint32_t row = 1; row <= metadata.rows(Table::method_def); ++row) {
    if (const Rva rva{metadata.value(column::method_rva, row)}; rva != Rva{}) {
      ++bodies;
      const IlBody body = IlBody::read(image->addresses().at(rva, "IL body"));
      TypeStore types;
      body.local_types(metadata, {}, types);
      printer.start({}, make_token(Table::method_def, row));
      text.clear();
      for (const IlInstruction& instruction : body.instructions()) {
        printer.instruction(text, instruction);
      }
    }
  }
  EXPECT_GT(bodies, 15000);
}

TEST_P(RealCoreLib, EveryBoundLiesOnAnIlInstruction) {
  MethodReader reader(*image);
  std::set<std::string> astray;
  size_t checked = 0;
  for (const Method& method : image->methods().all()) {
    const MethodBody* body = reader.read(method, {.gc = false, .fixups = false}, diagnostics);
    const std::optional<IlBody> il = image->originals().il(method);
    if (!il) {
      continue;
    }
    std::vector<bool> starts(il->code.size());
    for (uint32_t offset = 0; offset < starts.size(); offset = il->instruction_at(offset).end()) {
      starts[offset] = true;
    }
    for (const Bound& bound : body->debug.bounds) {
      const auto offset = static_cast<size_t>(bound.il);
      ++checked;
      if (bound.il >= 0 && (offset >= starts.size() || !starts[offset])) {
        astray.insert(body->name.str());
      }
    }
  }
  EXPECT_THAT(astray, testing::IsEmpty()) << astray.size();
  EXPECT_GT(checked, 100000);
}

TEST_P(RealCoreLib, EveryCallLandsOnTheStartOfAStretch) {
  CodeMap map(*image, CodeMap::Detail::names);
  const std::unique_ptr<Disassembler> code =
      image->architecture().instructions().make_disassembler(image->addresses(), {});
  std::set<Rva> targets;
  for (const Stretch* stretch : map.all(diagnostics)) {
    code->decode(std::array{CodeRange{stretch->code.rva, image->addresses().at(stretch->code, "code")}});
    for (const Instruction& instruction : code->instructions()) {
      if (instruction.use == TargetUse::code && code->form(instruction).flow == Flow::call) {
        targets.insert(instruction.target);
      }
    }
  }
  ASSERT_FALSE(targets.empty());
  for (const Rva target : targets) {
    const Stretch* stretch = map.find(target, diagnostics);
    ASSERT_TRUE(stretch != nullptr && stretch->code.rva == target) << concat(target);
  }
}

INSTANTIATE_TEST_SUITE_P(Source, RealCoreLib,
                         testing::Values("linux-x64-3.1.32", "linux-x64-10.0.12", "win-x64-11.0.0",
                                         "linux-arm64-5.0.17"));

} // namespace
} // namespace r2rscope

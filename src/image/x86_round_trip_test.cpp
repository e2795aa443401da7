#include "arch/x86/gc_tables.h"
#include "image/image.h"
#include "support/inputs.h"

namespace r2rscope {
namespace {

/// Returns how many blobs the image has.
size_t expect_same_gc_bytes(const Image& image) {
  const GcFormat& format = image.target().features.gc;
  std::vector<bool> seen(image.file().bytes().size());
  x86::GcTables tables;
  size_t count = 0;
  for (const Method& method : image.methods().all()) {
    const Rva unwind = image.functions()[method.function].unwind;
    const Bytes record = image.addresses().at(unwind, "GC info");
    if (!seen[record.file_offset()]) {
      seen[record.file_offset()] = true;
      ++count;
      const Bytes blob = record.from(image.architecture().decode_unwind(record, image.target()).size);
      const Bytes stored = blob.slice(0, x86::decode_gc_tables(blob, format, tables));
      const std::vector<uint8_t> encoded = x86::encode_gc_tables(tables, format);
      if (Bytes(encoded).chars() != stored.chars()) {
        ADD_FAILURE() << image.file().path() << concat(" has ", HexBytes{stored.span()}, ", not ", HexBytes{encoded});
        break;
      }
    }
  }
  return count;
}

// Equal bytes decode to equal values, so this is the round trip in value too.
TEST(X86RoundTrip, EveryGcBlobOfTheCorpusComesBackByteForByte) {
  size_t packs = 0;
  std::error_code absent;
  for (const auto& pack : std::filesystem::directory_iterator(test::corpus(), absent)) {
    if (!pack.path().filename().string().starts_with("win-x86-") || pack.path().extension() == ".partial") {
      continue;
    }
    size_t blobs = 0;
    for (const auto& file : std::filesystem::directory_iterator(pack)) {
      Diagnostics diagnostics;
      std::unique_ptr<const Image> image;
      // Many of a framework's files are not images.
      if (diagnostics.attempt([&] { image = Image::open(InputFile::open(file), {}, diagnostics); })) {
        blobs += expect_same_gc_bytes(*image);
      }
    }
    EXPECT_GT(blobs, 50'000) << pack;
    ++packs;
  }
  if (packs == 0) {
    GTEST_SKIP() << "the corpus has no win-x86 framework";
  }
}

} // namespace
} // namespace r2rscope

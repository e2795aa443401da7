// Measures what an image would save if its debug info divided stack offsets, as x86's does, by decoding each blob and
// encoding it again. Usage: scaled_offsets IMAGE

#include "image/image.h"
#include "image/method_reader.h"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <span>
#include <unordered_set>

namespace {

using namespace r2rscope;

/// Locals of four bytes are common, so a larger unit would fit few methods.
constexpr int32_t unit = 4;

bool is_aligned(const Variable& variable) {
  return location_operands(variable.location.kind).find('o') == std::string_view::npos ||
         variable.location.offset % unit == 0;
}

void measure(const char* path) {
  Diagnostics diagnostics;
  const std::unique_ptr<const Image> image = Image::open(InputFile::open(path), {}, diagnostics);
  MethodReader reader(*image);
  // Methods with equal debug info share one blob.
  std::unordered_set<uint64_t> seen;
  size_t before = 0;
  size_t after = 0;
  size_t unaligned = 0;
  for (const Method& method : image->methods().all()) {
    const MethodBody* body = reader.read(method, {.gc = false, .fixups = false}, diagnostics);
    if (body == nullptr || body->debug_bytes.empty() || !seen.insert(body->debug_bytes.file_offset()).second) {
      continue;
    }
    const bool can_scale = std::ranges::all_of(body->debug.variables, is_aligned);
    unaligned += can_scale ? 0 : 1;
    before += body->debug_bytes.size();
    after += encode_debug_info(body->debug, image->target().features.debug, can_scale ? unit : 1).size();
  }
  if (!diagnostics.empty()) {
    fail(Problem::damaged, diagnostics.list().front().message);
  }
  const double saved = static_cast<double>(before) - static_cast<double>(after);
  std::cout << "Blobs: " << seen.size() << "\nBlobs with an offset that cannot be scaled: " << unaligned
            << "\nBytes as stored: " << before << "\nBytes when scaled: " << after
            << "\nShare of the file: " << std::fixed << std::setprecision(3)
            << 100 * saved / static_cast<double>(image->file().bytes().size()) << "%\n";
}

} // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<size_t>(argc));
  if (arguments.size() != 2) {
    std::cerr << "usage: scaled_offsets IMAGE\n";
    return 2;
  }
  try {
    measure(arguments[1]);
  } catch (const std::exception& error) {
    std::cerr << arguments[1] << ": " << error.what() << '\n';
    return 2;
  }
}

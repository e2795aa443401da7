// Measures what an image would save if its debug info divided stack offsets, as x86's does, by decoding each blob and
// encoding it again. Usage: scaled_offsets IMAGE

#include <r2rscope/r2rscope.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <unordered_set>

namespace api = r2rscope::api;

namespace {

/// Locals of four bytes are common, so a larger unit would fit few methods.
constexpr int32_t unit = 4;

/// Returns false, and changes nothing, if an offset is no multiple of the unit.
bool scale(std::vector<r2rscope::Variable>& variables) {
  if (!std::ranges::all_of(variables, [](const auto& each) { return each.location.offset % unit == 0; })) {
    return false;
  }
  for (r2rscope::Variable& variable : variables) {
    variable.location.offset /= unit;
  }
  return true;
}

} // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: scaled_offsets IMAGE\n";
    return 2;
  }
  const api::Image image = api::Image::open(argv[1]);
  api::Reader reader(image);
  // Methods with equal debug info share one blob.
  std::unordered_set<const uint8_t*> seen;
  size_t before = 0;
  size_t after = 0;
  size_t unaligned = 0;
  for (const api::Method& method : image.find_methods()) {
    const api::Tables& tables = reader.tables(method);
    if (!tables.debug_bytes.empty() && seen.insert(tables.debug_bytes.data()).second) {
      r2rscope::DebugInfo info = tables.debug;
      unaligned += scale(info.variables) ? 0U : 1U;
      before += tables.debug_bytes.size();
      after += image.encode(info).size();
    }
  }
  for (const auto& diagnostics : {image.diagnostics(), reader.diagnostics()}) {
    if (!diagnostics.empty()) {
      std::cerr << diagnostics.front().message << '\n';
      return 2;
    }
  }
  const double saved = static_cast<double>(before) - static_cast<double>(after);
  std::cout << "Blobs: " << seen.size() << "\nBlobs with an offset that cannot be scaled: " << unaligned
            << "\nBytes as stored: " << before << "\nBytes when scaled: " << after
            << "\nShare of the file: " << std::fixed << std::setprecision(3)
            << 100 * saved / static_cast<double>(std::filesystem::file_size(image.path())) << "%\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

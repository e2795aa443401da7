// libFuzzer's entry points. One program holds every target, so that it links once: fuzz --target=NAME [FILE|FOLDER]...

#include "targets.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <random>

namespace r2rscope::fuzz {
namespace {

namespace fs = std::filesystem;

struct NamedTarget {
  std::string_view name;
  void (*run)(Bytes);
};

constexpr auto targets = std::to_array<NamedTarget>({
    {"pe", pe},
    {"metadata", metadata},
    {"signature", signature},
    {"debug_info", debug_info},
    {"unwind", unwind},
    {"gc_info", gc_info},
    {"section", section},
    {"il", il},
    {"pdb", pdb},
    {"bundle", bundle},
    {"archive", archive},
    {"mibc", mibc},
    {"nettrace", nettrace},
    {"perf_data", perf_data},
    {"core", core},
    {"process", process},
    {"wasm", wasm},
    {"capture", capture},
    {"pipeline", pipeline},
});

const NamedTarget* chosen = nullptr; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

/// libFuzzer ignores an argument that starts with two dashes.
void choose_target(std::span<char*> arguments) {
  for (const NamedTarget& target : targets) {
    if (std::ranges::count(arguments, concat("--target=", target.name)) > 0) {
      chosen = &target;
      return;
    }
  }
  for (const NamedTarget& target : targets) {
    std::cerr << "--target=" << target.name << '\n';
  }
  std::exit(2); // NOLINT(concurrency-mt-unsafe): there is one thread.
}

} // namespace

Target target_of(uint8_t selector) {
  constexpr auto machines = std::to_array<uint16_t>({0x8664, 0x14c, 0xaa64, 0x1c4});
  constexpr uint16_t linux_mask = 0x7b79;
  Target target = target_of_machine(machines.at(selector & 3U) ^ ((selector & 4U) != 0 ? 0 : linux_mask));
  target.features = features_of({static_cast<uint16_t>(selector >> 3U), UINT16_MAX});
  return target;
}

void require(bool kept, std::string_view promise) {
  if (!kept) {
    std::cerr << "broken promise: " << promise << '\n';
    std::abort();
  }
}

InputFile file_of(Bytes input) { return {scratch_folder() / "Fuzzed.dll", {input.span().begin(), input.span().end()}}; }

fs::path samples() { return fs::path(R2RSCOPE_SOURCE_DIR) / "tests/samples"; }

const fs::path& scratch_folder() {
  static const fs::path folder = fs::temp_directory_path() / concat("r2rscope-fuzz-", std::random_device()());
  return folder;
}

} // namespace r2rscope::fuzz

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using namespace r2rscope::fuzz;
  choose_target({*argv, static_cast<size_t>(*argc)});
  fs::create_directory(scratch_folder());
  // What is installed must not change what an input does.
  ::setenv("DOTNET_ROOT", scratch_folder().c_str(), 1); // NOLINT(concurrency-mt-unsafe): there is one thread.
  return std::atexit([] { fs::remove_all(scratch_folder()); });
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace r2rscope;
  fuzz::attempt([&] { fuzz::chosen->run(Bytes({data, size})); });
  return 0;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)

// Does a command's work through the public interface, for bench/run.py to time: library_bench WORK IMAGE [PATTERN]

#include <r2rscope/r2rscope.h>

#include <future>
#include <iostream>
#include <thread>

namespace api = r2rscope::api;

namespace {

size_t read_methods(const api::Image& image, std::span<const api::Method> methods, std::string_view work) {
  api::Reader reader(image);
  size_t total = 0;
  for (const api::Method& method : methods) {
    if (work == "tables") {
      total += reader.tables(method).debug.bounds.size();
    } else {
      total += work == "listing" ? reader.listing(method).size() : reader.instructions(method).size();
    }
  }
  return total;
}

} // namespace

int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape): aborting fails the benchmark, as it should.
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  const api::Image image = api::Image::open(arguments.at(1));
  const std::vector<api::Method> methods = image.find_methods(arguments.size() > 2 ? arguments[2] : "");
  const size_t threads = methods.size() > 1000 ? std::thread::hardware_concurrency() : 1;
  std::vector<std::future<size_t>> totals;
  for (size_t thread = 0; thread < threads; ++thread) {
    const size_t first = methods.size() * thread / threads;
    const auto share = std::span(methods).subspan(first, (methods.size() * (thread + 1) / threads) - first);
    totals.push_back(std::async(std::launch::async, read_methods, image, share, arguments.at(0)));
  }
  for (std::future<size_t>& total : totals) {
    std::cout << total.get() << '\n';
  }
}

// Checks a build against the one before it. Usage: check_build BASE NEW MAX_GROWTH

#include <r2rscope/r2rscope.h>

#include <iostream>

namespace api = r2rscope::api;

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: check_build BASE NEW MAX_GROWTH\n";
    return 2;
  }
  const api::DiffResult changes = api::diff({.base_path = argv[1], .new_path = argv[2], .max_growth = argv[3]});
  for (const api::MethodChange& method : changes.methods) {
    std::cout << method.status << ' ' << method.metrics.size.delta() << ' ' << method.name << '\n';
  }

  const api::SizeResult sizes = api::size({.paths = {argv[2]}, .by = {"type"}, .top = 5});
  for (const api::SizeGroup& group : sizes.groups) {
    std::cout << "size " << group.size << ' ' << group.name << '\n';
  }

  const api::VerifyResult checks = api::verify({.paths = {argv[2]}});
  for (const api::Finding& finding : checks.findings) {
    std::cout << finding.severity << ' ' << finding.code << ' ' << finding.method << '\n';
  }

  int status = checks.passes && changes.budget && !changes.budget->exceeded ? 0 : 1;
  for (const auto* diagnostics : {&changes.diagnostics, &sizes.diagnostics, &checks.diagnostics}) {
    for (const r2rscope::Diagnostic& diagnostic : *diagnostics) {
      std::cerr << diagnostic.message << '\n';
      status = 2;
    }
  }
  return status;
} catch (const r2rscope::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

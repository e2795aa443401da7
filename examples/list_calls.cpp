// Prints what some methods call, and where their variables are. Usage: list_calls IMAGE PATTERN

#include <r2rscope/r2rscope.h>

#include <iostream>

namespace api = r2rscope::api;

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: list_calls IMAGE PATTERN\n";
    return 2;
  }
  const api::Image image = api::Image::open(argv[1]);
  api::Reader reader(image);
  for (const api::Method& method : image.find_methods(argv[2])) {
    std::cout << method.name << '\n';
    for (const api::Instruction& instruction : reader.instructions(method)) {
      if (!instruction.target_name.empty()) {
        std::cout << "  uses " << instruction.target_name << '\n';
      }
    }
    const api::Tables& tables = reader.tables(method);
    for (size_t index = 0; index < tables.debug.variables.size(); ++index) {
      const r2rscope::Variable& variable = tables.debug.variables[index];
      std::cout << "  " << tables.variable_names[index] << " is in " << image.name_of(variable.location) << " from "
                << variable.start << '\n';
    }
  }
  for (const r2rscope::Diagnostic& diagnostic : reader.diagnostics()) {
    std::cerr << diagnostic.message << '\n';
  }
} catch (const r2rscope::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

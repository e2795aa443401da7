// Writes a companion for each image of a file, which may be a single-file app. Usage: export_symbols FILE FOLDER

#include <r2rscope/r2rscope.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: export_symbols FILE FOLDER\n";
    return 2;
  }
  for (const r2rscope::api::Image& image : r2rscope::api::Image::open_all(argv[1])) {
    image.export_elf(argv[2] / image.path().filename() += ".debug");
    for (const r2rscope::Diagnostic& diagnostic : image.diagnostics()) {
      std::cerr << diagnostic.message << '\n';
    }
  }
} catch (const r2rscope::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

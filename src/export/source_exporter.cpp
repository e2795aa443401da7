#include "export/source_exporter.h"

#include "export/perf_map.h"
#include "os/files.h"
#include "os/path.h"

namespace r2rscope {

void SourceExporter::write(const CodeSource& image, const std::filesystem::path& path, WriteGuard guard,
                           Diagnostics& diagnostics) {
  if (image.traits().is_of_process && options_.kind == ExportOptions::Kind::perf_map) {
    fail(Problem::wrong_input, "a JIT capture cannot be exported as an image's perf map");
  }
  OutputFile output(claim(path), guard);
  // The JIT folds values into code, and those can be secrets.
  if (image.traits().is_of_process) {
    output.keep_private();
  }
  if (options_.kind == ExportOptions::Kind::perf_map) {
    write_perf_map(output, image, diagnostics);
  } else {
    export_companion(image, path, output, diagnostics);
  }
  output.commit();
  image.modules().report_missing(diagnostics);
  image.originals().report_unused(diagnostics);
}

void SourceExporter::export_companion(const CodeSource& image, const std::filesystem::path& path, OutputFile& output,
                                      Diagnostics& diagnostics) {
  if (output.is_terminal()) {
    fail(Problem::usage, "an ELF file is not for a terminal; name a file with -o");
  }
  CompanionOptions options = options_.companion;
  std::optional<IlListing> listing;
  if (options_.writes_listing) {
    options.listing = &listing.emplace(image, image_name(image) + ".il", diagnostics, options.jobs);
  }
  // Nothing lies beside a pipe or a device.
  if (listing && output.can_seek()) {
    write_companion(output, claim(path.parent_path() / listing->recorded_name()), image, options, diagnostics);
  } else {
    write_companion(output, image, options, diagnostics);
  }
}

std::filesystem::path SourceExporter::claim(const std::filesystem::path& path) {
  if (!outputs_.insert(resolved_path(path)).second) {
    fail(Problem::usage, text_of(path), " would be written twice");
  }
  return path;
}

} // namespace r2rscope

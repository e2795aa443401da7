#include "export/mibc_export.h"

#include "base/inflate.h"
#include "formats/capture/capture.h"
#include "formats/mibc/mibc_writer.h"
#include "formats/zip/zip_directory.h"
#include "os/output_file.h"
#include "sources/input/identity.h"
#include "sources/input/write_guards.h"

#include <list>

namespace r2rscope {
namespace {

std::string_view spare_dotnet_files_but_profiles(const InputFile& existing) {
  bool is_profile = false;
  succeeds([&] { is_profile = identify(existing.bytes(), Diagnostics::unreported()).kind == FileKind::mibc; });
  return is_profile ? "" : spare_dotnet_files(existing);
}

InputFile open_profile(const std::string& path, Diagnostics& diagnostics) {
  InputFile file = InputFile::open(path);
  if (!Capture::has_signature(file.bytes())) {
    const Identity identity = identify(file.bytes(), diagnostics);
    if (identity.kind != FileKind::mibc && !ZipDirectory::has_signature(file.bytes())) {
      fail(Problem::wrong_input, "is ", identity.description,
           "; a profile is made from captures, which `jit -o CAPTURE` writes, and from other MIBC files");
    }
    return file;
  }
  const CapturedMibc stored = Capture::read(file.bytes(), diagnostics).mibc;
  if (stored.size == 0) {
    fail(Problem::wrong_input, "is a capture without a profile, as release 0.2 made them; capture the program again");
  }
  return {file.path(), inflate(stored.deflated, stored.size)};
}

} // namespace

void export_mibc(std::span<const std::string> inputs, const std::string& output, Diagnostics& diagnostics) {
  std::ranges::for_each(inputs, protect_input);
  OutputFile file(output, spare_dotnet_files_but_profiles);
  if (file.is_terminal()) {
    fail(Problem::usage, "a profile is not text; give -o a file");
  }
  std::list<InputFile> files;
  std::list<Mibc> profiles;
  MibcWriter writer;
  for (const std::string& path : inputs) {
    Diagnostics problems;
    problems.attempt([&] {
      const Bytes bytes = files.emplace_back(open_profile(path, problems)).bytes();
      writer.add(profiles.emplace_back(bytes, problems), problems);
    });
    diagnostics.absorb(problems, path);
  }
  if (diagnostics.empty()) {
    const std::vector<uint8_t> merged = writer.finish();
    file.write(Bytes(merged).chars());
    file.commit();
  }
}

} // namespace r2rscope

#include "sources/input/write_guards.h"

#include "formats/capture/capture.h"
#include "formats/pe/pe_file.h"
#include "os/input_file.h"
#include "sources/input/identity.h"

namespace r2rscope {

std::string_view spare_dotnet_files(const InputFile& existing) {
  // These two count even if they are too damaged to identify.
  if (Capture::has_signature(existing.bytes())) {
    return "a JIT capture";
  }
  if (PeFile::has_signature(existing.bytes())) {
    return "an assembly or a program";
  }
  Identity identity;
  succeeds([&] { identity = identify(existing.bytes(), Diagnostics::unreported()); });
  return identity.kind == FileKind::other || identity.kind == FileKind::native ? "" : identity.description;
}

std::string_view spare_dotnet_files_but_captures(const InputFile& existing) {
  return Capture::has_signature(existing.bytes()) ? "" : spare_dotnet_files(existing);
}

} // namespace r2rscope

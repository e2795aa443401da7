#include "linux/jit/record_to_file.h"

#include "analysis/search/name_pattern.h"
#include "os/output_file.h"
#include "sources/input/write_guards.h"

#include <algorithm>
#include <memory>

namespace r2rscope {

Recording record_to_file(const RecordingRequest& request, const SaveCapture& on_saved) {
  std::unique_ptr<OutputFile> file;
  const auto open_output = [&] {
    file = std::make_unique<OutputFile>(request.output, spare_dotnet_files_but_captures);
    file->keep_private();
  };

  // A bad pattern or path should be known before the program has run for an hour.
  if (const MethodQuery& query = request.options.capture.methods; query.is_regex) {
    static_cast<void>(NameRegex(query.pattern));
  }
  std::ranges::for_each(request.options.launch.command, protect_input);
  open_output();
  if (file->is_standard_output()) {
    fail(Problem::usage, "standard output is the program's, so -o must name a file");
  }
  // The program should not come across our temporary file. A pipe stays open, or its reader would give up.
  if (file->can_seek()) {
    file.reset();
  }

  return record_program(request.options, [&](const MadeCapture& capture) {
    if (capture.bodies == 0) {
      fail(Problem::wrong_input, "the JIT compiled no such method; --full-opts makes it compile precompiled ones too");
    }
    if (!file) {
      open_output();
    }
    file->write(Bytes(capture.file).chars());
    file->commit();
    on_saved(capture);
  });
}

} // namespace r2rscope

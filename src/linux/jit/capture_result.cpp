#include "linux/jit/capture_result.h"

#include "analysis/search/name_pattern.h"
#include "linux/jit/kept_assemblies.h"
#include "sources/input/input.h"
#include "sources/input/write_guards.h"

#include <utility>

namespace r2rscope {

CaptureResult::CaptureResult(std::string output, const MethodQuery& methods)
    : output_(std::move(output)), has_pattern_(!methods.empty()) {
  if (methods.is_regex) {
    static_cast<void>(NameRegex(methods.pattern));
  }
  if (output_.empty()) {
    return;
  }
  open_output();
  if (file_->is_standard_output()) {
    fail(Problem::usage, "standard output is the program's, so the capture must go to a file");
  }
  // The program should not come across our temporary file. A pipe stays open, or its reader would give up.
  if (file_->can_seek()) {
    file_.reset();
  }
}

void CaptureResult::open_output() {
  file_ = std::make_unique<OutputFile>(output_, spare_dotnet_files_but_captures);
  file_->keep_private();
}

void CaptureResult::take(const MadeCapture& capture, const OpenOptions& assemblies) {
  if (capture.bodies == 0 && has_pattern_) {
    fail(Problem::wrong_input, "the JIT compiled no such method; --full-opts makes it compile precompiled ones too");
  }
  const InputFile contents("capture", capture.file);
  code_ = open_source(contents, assemblies, Diagnostics::unreported());
  if (!output_.empty()) {
    if (!file_) {
      open_output();
    }
    file_->write(contents.bytes().chars());
    file_->commit();
  }
  keep_assemblies(*code_);
}

} // namespace r2rscope

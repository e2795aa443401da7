#pragma once

// What becomes of the capture that `jit` makes: it is saved, or kept open to be listed.

#include "linux/jit/capture_maker.h"
#include "model/code_source.h"
#include "os/output_file.h"

#include <memory>
#include <string>

namespace r2rscope {

class CaptureResult {
public:
  /// `output` is the file to write, or empty. Throws for a bad pattern or path, which should be known before a program
  /// has run for an hour.
  CaptureResult(std::string output, const MethodQuery& methods);

  /// Call it while the assemblies still exist. Throws if the pattern matched no body.
  void take(const MadeCapture& capture, const OpenOptions& assemblies);

  /// What was taken.
  const CodeSource& code() const { return *code_; }

private:
  void open_output();

  std::string output_;
  bool has_pattern_;
  std::unique_ptr<OutputFile> file_;
  std::unique_ptr<const CodeSource> code_;
};

} // namespace r2rscope

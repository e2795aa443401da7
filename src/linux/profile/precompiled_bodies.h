#pragma once

// Copies methods of a ReadyToRun image into a capture, so that it needs the image no more.

#include "analysis/listing/lister.h"
#include "formats/capture/capture.h"

namespace r2rscope {

class PrecompiledBodies {
public:
  /// Both must outlive it.
  PrecompiledBodies(const CodeSource& image, CaptureWriter& writer);

  /// `base` is where the process has RVA 0. Writes no body, and returns false, if the method cannot be read.
  bool write(const Method& method, uint64_t base, Diagnostics& diagnostics);

private:
  MethodId write_method(const MethodBody& body);
  void write_body(const MethodBody& body, const Listing& listing, uint64_t base);

  const CodeSource& image_;
  CaptureWriter& writer_;
  Lister lister_;
  MethodReader names_;
};

} // namespace r2rscope

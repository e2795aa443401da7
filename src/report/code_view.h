#pragma once

// One method, for the view of code that the pages share. pages/code_view.js says what a row holds.

#include "analysis/listing/callees.h"
#include "analysis/listing/side_by_side.h"
#include "output/sink.h"

namespace r2rscope {

struct CodeViewOptions {
  bool has_addresses = false;
  bool has_bytes = false;
  /// Calls from `image` to these become links. Null for none.
  const Callees* callees = nullptr;
  const CodeSource* image = nullptr;
};

/// Adds members to the record that is open.
void describe_code_view(Sink& sink, const SideBySide& method, const CodeViewOptions& options);

} // namespace r2rscope

#pragma once

// The claims of the file formats that hold an image, an assembly or a bundle.

#include "base/diagnostics.h"
#include "model/size/ledger.h"

namespace r2rscope {

/// The headers and directories of the ledger's file, which is PE or Mach-O, with the ReadyToRun and CLI headers and
/// what the latter points to.
void claim_envelope(Ledger& ledger, Diagnostics& diagnostics);

/// The native program that a bundle starts with, and the signature that may follow its manifest. The bundler stretches
/// a Mach-O host's last segment over the members, so `contents` says where those start.
void claim_host(Ledger& ledger, uint64_t contents);

} // namespace r2rscope

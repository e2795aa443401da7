#pragma once

#include "linux/process/store.h"
#include "os/environment.h"

namespace r2rscope {

/// Where gdb and lldb get their companions.
inline CompanionStore debugger_store() {
  const std::string_view chosen = environment("R2RSCOPE_STORE");
  return {chosen.empty() ? CompanionStore::default_folder() : chosen, CompanionStore::Reader::debugger, 0};
}

} // namespace r2rscope

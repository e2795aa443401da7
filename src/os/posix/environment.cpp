#include "os/environment.h"

#include <unistd.h>

#include <cstdlib>

namespace r2rscope {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool can_show_progress() { return ::isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"; }

} // namespace r2rscope

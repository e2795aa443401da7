#include "os/plugin.h"

#include "base/error.h"

#include <dlfcn.h>

namespace r2rscope {

void* load_plugin_symbol(const char* file, const char* symbol) {
  void* library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
  void* address = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (address == nullptr) {
    fail(Problem::unsupported, dlerror()); // NOLINT(concurrency-mt-unsafe): each thread has its own message.
  }
  return address;
}

} // namespace r2rscope

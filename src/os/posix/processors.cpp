#include "os/processors.h"

#include <sched.h>
#include <thread>

namespace r2rscope {

size_t thread_count(unsigned jobs) {
  if (jobs != 0) {
    return jobs;
  }
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<size_t>(CPU_COUNT(&allowed))
                                                               : std::thread::hardware_concurrency();
}

} // namespace r2rscope

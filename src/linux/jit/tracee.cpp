#include "linux/jit/tracee.h"

#include "base/diagnostics.h"
#include "os/input_file.h"

#include <re2/re2.h>
#include <unistd.h>

#include <sys/syscall.h>

namespace r2rscope {

bool trace(int request, int thread, long data) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  return ::syscall(SYS_ptrace, long{request}, long{thread}, 0L, data) == 0;
}

ThreadStatus ThreadStatus::of(int thread) {
  static const RE2 fields(R"((?s)\nTgid:\s(\d+).*\nPPid:\s(\d+).*\nSigIgn:\s(\w+)\nSigCgt:\s(\w+))", RE2::Latin1);
  ThreadStatus status;
  succeeds([&] {
    uint64_t ignored = 0;
    RE2::PartialMatch(InputFile::open(concat("/proc/", thread, "/status")).bytes().chars(), fields, &status.process,
                      &status.parent, RE2::Hex(&ignored), RE2::Hex(&status.handled_signals));
    status.handled_signals |= ignored;
  });
  return status;
}

} // namespace r2rscope

#include "linux/profile/refusals.h"

#include "base/error.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <optional>
#include <system_error>
#include <utility>

namespace r2rscope {
namespace {

std::optional<int64_t> kernel_setting(std::string_view name) {
  int64_t value = 0;
  return std::ifstream(concat("/proc/sys/kernel/", name)) >> value ? std::optional(value) : std::nullopt;
}

} // namespace

void require_sampled_processor() {
  if (utsname system{}; ::uname(&system) != 0 || std::string_view(std::data(system.machine)) != "x86_64") {
    fail(Problem::unsupported, "profiles are taken only on x64");
  }
}

void explain_refusal(int error, uint32_t frequency) {
  constexpr int64_t allows_own_processes = 2;
  const std::optional<int64_t> paranoia = kernel_setting("perf_event_paranoid");
  const int64_t highest_rate = kernel_setting("perf_event_max_sample_rate").value_or(frequency);
  if (error == EINVAL && std::cmp_greater(frequency, highest_rate)) {
    fail(Problem::usage, "the kernel samples at most ", highest_rate,
         " times a second; lower --frequency, or raise the sysctl kernel.perf_event_max_sample_rate");
  }
  if (error == EACCES && paranoia && *paranoia > allows_own_processes) {
    fail(Problem::unsupported, "the kernel lets only root profile, since kernel.perf_event_paranoid is ", *paranoia,
         "; run `sudo sysctl kernel.perf_event_paranoid=2`, or with 1 to sample the kernel too");
  }
  if (!paranoia) {
    fail(Problem::unsupported, "this kernel has no perf events; it must be a Linux built with CONFIG_PERF_EVENTS");
  }
  const std::string reason = std::generic_category().message(error);
  if (::prctl(PR_GET_SECCOMP) > 0) { // NOLINT(cppcoreguidelines-pro-type-vararg)
    fail(Problem::unsupported, "a seccomp filter forbids perf_event_open (", reason,
         "); start the container with --cap-add PERFMON, or profile it from its host with -p");
  }
  fail(Problem::unsupported, "the kernel refuses perf_event_open (", reason,
       ") although kernel.perf_event_paranoid is ", *paranoia,
       "; a security module such as SELinux may have to allow perf_event");
}

void explain_refusal_of(int process, int error) {
  if (error == EMFILE) {
    fail(Problem::unsupported, "sampling takes a file for each thread on each processor; raise `ulimit -Hn`");
  }
  if (error != EACCES && error != EPERM) {
    fail(Problem::input, "cannot sample process ", process, ": ", std::generic_category().message(error));
  }
  if (struct stat owner{}; ::stat(concat("/proc/", process).c_str(), &owner) == 0 && owner.st_uid != ::geteuid()) {
    fail(Problem::unsupported, "process ", process, " belongs to user ", owner.st_uid,
         "; run r2rscope as that user, or as root");
  }
  fail(Problem::unsupported, "process ", process, " has privileges or a group that r2rscope lacks; run it as root");
}

} // namespace r2rscope

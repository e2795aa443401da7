#include "os/child_process.h"

#include "os/posix/descriptor.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <vector>

namespace r2rscope {

std::string filter_through(std::span<const std::string> command, std::string_view input) {
  // Files in memory, unlike pipes, need nobody to drain them while the program runs.
  const std::string running = concat("cannot run ", command.front());
  const Descriptor source(::memfd_create("input", MFD_CLOEXEC), Problem::input, running);
  const Descriptor result(::memfd_create("output", MFD_CLOEXEC), Problem::input, running);
  if (::pwrite(source.number(), input.data(), input.size(), 0) != static_cast<ssize_t>(input.size())) {
    fail_system_call(Problem::input, running);
  }

  std::vector<std::string> words(command.begin(), command.end());
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, source.number(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, result.number(), STDOUT_FILENO);
  pid_t child = 0;
  const int failure = ::posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    errno = failure;
    fail_system_call(Problem::input, running);
  }
  if (int status = 0; ::waitpid(child, &status, 0) != child || status != 0) {
    fail(Problem::input, command.front(), " failed");
  }

  std::string output(static_cast<size_t>(::lseek(result.number(), 0, SEEK_END)), '\0');
  if (::pread(result.number(), output.data(), output.size(), 0) != static_cast<ssize_t>(output.size())) {
    fail_system_call(Problem::input, running);
  }
  return output;
}

} // namespace r2rscope

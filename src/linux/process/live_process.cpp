#include "linux/process/live_process.h"

#include "base/diagnostics.h"
#include "os/files.h"
#include "os/input_file.h"

#include <re2/re2.h>

namespace r2rscope {
namespace {

ProcessMemory open_memory(int process, const std::string& folder) {
  if (!is_folder(folder)) {
    fail(Problem::input, "there is no such process");
  }
  try {
    return ProcessMemory(process);
  } catch (const Error& error) {
    fail(Problem::input, error.what(),
         "; that needs root, or its own user with kernel.yama.ptrace_scope at 0, or in a container --cap-add "
         "SYS_PTRACE");
  }
}

} // namespace

std::vector<ProcessMapping> parse_mappings(std::string_view text) {
  static const RE2 kernel_line(R"((\w+)-(\w+) (\S{4}) (\w+) \S+ \d+ +(/.*))", RE2::Latin1);
  static const RE2 gdb_line(R"(\s*0x(\w+)\s+0x(\w+)\s+0x\w+\s+0x(\w+)\s+([-rwxsp]{4})?\s*(/.*?)\s*)", RE2::Latin1);
  std::vector<ProcessMapping> mappings;
  for (size_t at = 0, next = 0; at < text.size(); at = next + 1) {
    next = std::min(text.find('\n', at), text.size());
    const re2::StringPiece line(&text[at], next - at);
    ProcessMapping mapping;
    uint64_t end = 0;
    std::string permissions;
    if (RE2::FullMatch(line, gdb_line, RE2::Hex(&mapping.start), RE2::Hex(&end), RE2::Hex(&mapping.pages.offset),
                       &permissions, &mapping.path) ||
        RE2::FullMatch(line, kernel_line, RE2::Hex(&mapping.start), RE2::Hex(&end), &permissions,
                       RE2::Hex(&mapping.pages.offset), &mapping.path)) {
      mapping.pages.size = end - mapping.start;
      mapping.may_be_executable = permissions.empty() || permissions[2] == 'x';
      mapping.is_shared = permissions.ends_with('s');
      mappings.push_back(std::move(mapping));
    }
  }
  return mappings;
}

LiveProcess::LiveProcess(int process)
    : folder_(concat("/proc/", process)), memory_(open_memory(process, folder_)),
      root_(is_same_file(folder_ + "/ns/mnt", "/proc/self/ns/mnt") && is_same_file(folder_ + "/root", "/")
                ? ""
                : folder_ + "/root") {}

std::vector<ProcessMapping> LiveProcess::mappings() const {
  std::vector<ProcessMapping> found;
  succeeds([&] { found = parse_mappings(InputFile::open(folder_ + "/maps").bytes().chars()); });
  return found;
}

std::filesystem::path LiveProcess::find_file(std::string_view mapped_path) const {
  return find_mapped_file(root_, mapped_path);
}

} // namespace r2rscope

#include "cli/command.h"

#include "base/error.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace r2rscope::cli {

std::vector<std::string> Option::spellings() const {
  std::vector<std::string> all(1);
  for (const char character : names) {
    if (character == ',') {
      all.emplace_back();
    } else if (character != '!') {
      all.back() += character;
    }
  }
  return all;
}

bool Option::is_input() const {
  constexpr auto inputs = std::to_array<std::string_view>({"INPUT", "PATH", "BASE", "NEW"});
  return std::ranges::count(inputs, spellings().front()) > 0 || value_name == "INPUT";
}

size_t read_count(std::string_view option, const std::string& typed) {
  uint32_t count = UINT32_MAX;
  const char* end = typed.data() + typed.size();
  if (const auto read = std::from_chars(typed.data(), end, count);
      typed != "all" && (read.ptr != end || read.ec != std::errc())) {
    fail(Problem::usage, option, " takes a number or 'all', not '", typed, '\'');
  }
  return count;
}

size_t read_top(const std::string& typed) {
  const size_t count = read_count("--top", typed);
  return count == 0 ? UINT32_MAX : count;
}

std::vector<std::unique_ptr<Command>> make_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make :
       {make_info_command, make_methods_command, make_disasm_command, make_dump_command, make_cfg_command,
        make_symbolize_command, make_export_command, make_diff_command, make_size_command, make_verify_command,
        make_jit_command, make_profile_command, make_startup_command, make_perf_command, make_gdb_command,
        make_locate_command, make_complete_command, make_manual_command}) {
    commands.push_back(make());
  }
  return commands;
}

} // namespace r2rscope::cli

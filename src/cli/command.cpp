#include "cli/command.h"

#include <algorithm>
#include <array>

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
  return std::ranges::count(inputs, spellings().front()) > 0;
}

std::vector<std::unique_ptr<Command>> make_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make : {make_info_command, make_methods_command, make_disasm_command, make_dump_command,
                          make_cfg_command, make_symbolize_command, make_export_command, make_diff_command,
                          make_size_command, make_verify_command, make_jit_command, make_perf_command, make_gdb_command,
                          make_locate_command, make_complete_command, make_manual_command}) {
    commands.push_back(make());
  }
  return commands;
}

} // namespace r2rscope::cli

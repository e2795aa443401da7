#pragma once

#include "cli/command.h"

#include <span>
#include <string>

namespace r2rscope::cli {

std::string program_help(std::span<const std::unique_ptr<Command>> commands);
std::string command_help(Command& command);

/// Such as `-o, --output FILE`.
std::string option_synopsis(const Option& option);

} // namespace r2rscope::cli

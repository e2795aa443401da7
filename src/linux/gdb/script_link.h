#pragma once

// Starts gdb with our script, and answers the script. Its end of the conversation is described at its top.

#include <span>
#include <string>

namespace r2rscope {

/// gdb takes the place of this process. Throws if it cannot be started.
[[noreturn]] void become_gdb(std::span<const std::string> arguments);

/// Over standard input and output, until the script ends. `root` is the root folder of the process that it debugs.
void serve_gdb_script(const std::string& root);

} // namespace r2rscope

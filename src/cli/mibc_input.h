// What `methods` and `dump` do with a MIBC profile.
#pragma once

#include "analysis/search/select_methods.h"
#include "cli/command.h"
#include "output/sink.h"

namespace r2rscope::cli {

enum class ProfileDetail : uint8_t { names, data };

/// False too if it cannot be read, or only once.
bool is_mibc_file(const std::filesystem::path& path);

Exit describe_mibc_input(Sink& sink, const SelectionRequest& request, ProfileDetail detail, Diagnostics& diagnostics);

/// `methods --mibc`.
void compare_with_mibc(Sink& sink, const std::string& path, const MethodQuery& query, const MethodSelection& selection,
                       Diagnostics& diagnostics);

} // namespace r2rscope::cli

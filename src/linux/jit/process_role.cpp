#include "linux/jit/process_role.h"

#include "base/diagnostics.h"
#include "formats/elf/elf_file.h"
#include "linux/jit/tracee.h"
#include "os/files.h"
#include "os/input_file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <vector>

namespace r2rscope {

namespace {

using Words = std::vector<std::string>;

/// Whether it is `dotnet`, an app's own executable, or another that starts the runtime as they do.
bool is_dotnet_host(const std::filesystem::path& executable) {
  const InputFile program = InputFile::open(executable);
  const std::string_view contents = program.bytes().chars();
  const auto mentions = [&](std::string_view name) {
    return ::memmem(contents.data(), contents.size(), name.data(), name.size()) != nullptr;
  };
  return ElfFile(program.bytes()).word_size() == sizeof(uint64_t) &&
         (mentions("hostfxr_") || mentions("coreclr_initialize"));
}

Words arguments_of(const std::filesystem::path& process) {
  const Words words = read_strings(process / "cmdline");
  return {words.begin() + (words.empty() ? 0 : 1), words.end()};
}

/// In `dotnet [exec] [--option value]... App.dll`. The end if the arguments are a command of the SDK.
Words::const_iterator find_assembly(const Words& arguments) {
  auto word = arguments.begin() + (!arguments.empty() && arguments.front() == "exec" ? 1 : 0);
  while (arguments.end() - word > 1 && word->starts_with("--")) {
    word += 2;
  }
  return word != arguments.end() && (word->ends_with(".dll") || word->ends_with(".exe")) ? word : arguments.end();
}

/// Whether it lies in an SDK, or in a package as NuGet unpacks it.
bool is_installed_tool(const std::filesystem::path& file) {
  for (std::filesystem::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (path_exists(folder / "dotnet.runtimeconfig.json") || path_exists(folder / ".nupkg.metadata")) {
      return true;
    }
  }
  return false;
}

Role role_of_app(const std::filesystem::path& file, const std::string& name, const Words& arguments, bool is_command) {
  constexpr auto compilers = std::to_array<std::string_view>({"VBCSCompiler", "csc", "vbc", "fsc", "crossgen2", "ilc"});
  const auto has_beside = [&](std::string_view library) { return path_exists(file.parent_path() / library); };
  if (name == "testhost") {
    return Role::program;
  }
  if (!is_command && is_installed_tool(file)) {
    return std::ranges::count(compilers, name) > 0 ? Role::compiler : Role::tool;
  }
  const bool runs_benchmarks = has_beside("BenchmarkDotNet.dll") && std::ranges::count(arguments, "--benchmarkId") == 0;
  return runs_benchmarks ? Role::runner : Role::program;
}

ProcessRole read_role(const std::filesystem::path& process, bool is_command) {
  std::error_code gone;
  std::filesystem::path file = std::filesystem::read_symlink(process / "exe", gone);
  Words arguments = arguments_of(process);
  if (file.filename() == "createdump") {
    return {Role::dumper};
  }
  if (!is_dotnet_host(process / "exe")) {
    return {};
  }
  ProcessRole found{Role::tool, file.filename()};
  const auto assembly = found.name == "dotnet" ? find_assembly(arguments) : arguments.end();
  const bool is_sdk_command = found.name == "dotnet" && assembly == arguments.end();
  if (assembly != arguments.end()) {
    file = std::filesystem::read_symlink(process / "cwd", gone) / *assembly;
    found.name = file.stem();
    arguments.erase(arguments.begin(), assembly + 1);
  }
  if (!is_sdk_command) {
    found.role = role_of_app(file.lexically_normal(), found.name, arguments, is_command);
  }
  found.command_line = found.name;
  for (const std::string& argument : arguments) {
    found.command_line += ' ' + argument;
  }
  const auto benchmark = std::ranges::find(arguments, "--benchmarkName");
  found.label = arguments.end() - benchmark > 1 ? benchmark[1] : found.command_line;
  return found;
}

} // namespace

ProcessRole role_of(int process, bool is_command) {
  ProcessRole found;
  succeeds([&] { found = read_role(concat("/proc/", process), is_command); });
  return found;
}

} // namespace r2rscope

#pragma once

// What part a process plays in a command, as its program and its arguments tell just after its exec.

#include <cstdint>
#include <string>

namespace r2rscope {

enum class Role : uint8_t {
  /// Not .NET: a shell, or make.
  other,
  /// The runtime's createdump, which has to trace its parent.
  dumper,
  /// Of the SDK or a package, and able to start programs: `dotnet run`, MSBuild, vstest.
  tool,
  /// A tool that starts none.
  compiler,
  /// The user's program, but one that does its work in a child if it can, as with BenchmarkDotNet.
  runner,
  program,
};

struct ProcessRole {
  Role role = Role::other;
  /// Of the assembly or executable that a .NET host runs, without folder or extension.
  std::string name;
  /// The name, and the arguments that follow it.
  std::string command_line;
  /// The benchmark that it runs, or else the command line.
  std::string label;
};

/// An assembly that the user's command names itself is a program wherever it lies.
ProcessRole role_of(int process, bool is_command);

} // namespace r2rscope

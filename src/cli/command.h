#pragma once

// A command describes its arguments as data, so that only main.cpp needs the parsing library.

#include "base/interface.h"
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace r2rscope::cli {

enum class Exit : uint8_t {
  done = 0,
  /// Differences, a failed check, or no method matched.
  finding = 1,
  /// Wrong usage, or input that is unusable or damaged.
  trouble = 2,
};

struct Option {
  /// `-o,--output`, or first a bare name for a positional argument. A flag's `!--no-x` clears it.
  std::string names;
  std::string help;
  std::variant<bool*, unsigned*, std::string*, std::vector<std::string>*, std::function<void(bool)>> target;
  std::string value_name;
  /// The only values allowed, in any letter case.
  std::vector<std::string> choices;
  bool required = false;

  std::vector<std::string> spellings() const;
  bool is_positional() const { return !names.starts_with('-'); }
  bool takes_value() const {
    return !std::holds_alternative<bool*>(target) && !std::holds_alternative<std::function<void(bool)>>(target);
  }
  /// Whether it names images to read, as INPUT, PATH, BASE and NEW do, and an option whose value is an INPUT.
  bool is_input() const;
};

/// A number, or `all`. Throws, naming the option, for anything else.
size_t read_count(std::string_view option, const std::string& typed);
/// For `--top`, where 0 means all too.
size_t read_top(const std::string& typed);

class Command : public Interface {
public:
  struct Help {
    std::string name;
    /// Empty for a command that only our own scripts run.
    std::string summary;
    std::vector<std::string> examples;
  };

  virtual Help help() const = 0;
  /// Their targets are members of the command.
  virtual std::vector<Option> options() = 0;
  /// For a command that hands its arguments to another program. If it takes them, they are not parsed.
  virtual bool takes_verbatim(std::span<char* const> /*arguments*/) { return false; }
  virtual Exit run() = 0;
};

std::unique_ptr<Command> make_info_command();
std::unique_ptr<Command> make_methods_command();
std::unique_ptr<Command> make_disasm_command();
std::unique_ptr<Command> make_dump_command();
std::unique_ptr<Command> make_cfg_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_jit_command();
std::unique_ptr<Command> make_startup_command();
std::unique_ptr<Command> make_symbolize_command();
std::unique_ptr<Command> make_export_command();
std::unique_ptr<Command> make_size_command();
std::unique_ptr<Command> make_verify_command();
std::unique_ptr<Command> make_profile_command();
std::unique_ptr<Command> make_perf_command();
std::unique_ptr<Command> make_gdb_command();
std::unique_ptr<Command> make_locate_command();
std::unique_ptr<Command> make_complete_command();
std::unique_ptr<Command> make_manual_command();

/// In the order that help lists them.
std::vector<std::unique_ptr<Command>> make_commands();

} // namespace r2rscope::cli

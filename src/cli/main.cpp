#include "base/text.h"
#include "cli/help.h"
#include "cli/messages.h"
#include "cli/references_option.h"
#include "os/huge_pages.h"
#include "os/sudden_end.h"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <cstdlib>
#include <new>

namespace r2rscope::cli {
namespace {

struct OptionAdder {
  CLI::App& app;
  const Option& option;

  CLI::Option* operator()(bool* target) const { return app.add_flag(option.names, *target, option.help); }

  CLI::Option* operator()(const std::function<void(bool)>& set) const {
    return app.add_flag_function(
                  option.names, [set](int64_t count) { set(count > 0); }, option.help)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  CLI::Option* operator()(std::vector<std::string>* target) const {
    // A named option takes one value each time, or it would swallow the positional arguments after it.
    return app.add_option(option.names, *target, option.help)->allow_extra_args(option.is_positional());
  }

  template <class Value> CLI::Option* operator()(Value* target) const {
    CLI::Option* added = app.add_option(option.names, *target, option.help);
    return option.is_positional() ? added : added->take_last();
  }
};

std::string announce_input(const std::string& typed) {
  const std::string path = find_input(typed);
  if (path != typed) {
    print_message(concat(typed, " is ", path));
  }
  return path;
}

/// `arguments` start with the command's name. Returns false if they only ask for help.
bool parse_arguments(Command& command, std::span<char*> arguments) {
  CLI::App app;
  const std::vector<Option> options = command.options();
  for (const Option& option : options) {
    CLI::Option* added = std::visit(OptionAdder{app, option}, option.target)->required(option.required);
    if (!option.choices.empty()) {
      added->transform(CLI::IsMember(option.choices, CLI::ignore_case));
    }
    if (option.is_input()) {
      added->transform(announce_input);
    }
  }
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
    return true;
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    fail(Problem::usage, error.what(), "; see r2rscope ", arguments.front(), " --help");
  }
}

Exit print_text(const std::string& text) {
  OutputFile().write(text);
  return Exit::done;
}

Exit run(std::span<char*> arguments) {
  const std::vector<std::unique_ptr<Command>> commands = make_commands();
  if (arguments.empty()) {
    static_cast<void>(std::fputs(program_help(commands).c_str(), stderr));
    return Exit::trouble;
  }
  const std::string_view name = arguments.front();
  if (name == "--help" || name == "-h" || name == "help") {
    return print_text(program_help(commands));
  }
  if (name == "--version") {
    return print_text("r2rscope " R2RSCOPE_VERSION "\n");
  }
  const auto command = std::ranges::find(commands, name, [](const auto& each) { return each->help().name; });
  if (command == commands.end()) {
    fail(Problem::usage, "there is no command '", name, "'; a command comes first, as in `r2rscope disasm App.dll`, ",
         "and r2rscope --help lists them");
  }
  if (!(*command)->takes_verbatim(arguments.subspan(1)) && !parse_arguments(**command, arguments)) {
    // Describing its options may have changed a command.
    return print_text(command_help(*make_commands().at(static_cast<size_t>(command - commands.begin()))));
  }
  // What a command has open is left to the system, which frees it far faster.
  std::exit(static_cast<int>((*command)->run())); // NOLINT(concurrency-mt-unsafe): its threads have ended.
}

} // namespace
} // namespace r2rscope::cli

int main(int argc, char** argv) {
  r2rscope::prefer_huge_pages();
  using namespace r2rscope::cli;
  r2rscope::handle_sudden_ends("r2rscope: ", static_cast<int>(Exit::trouble));
  try {
    return static_cast<int>(run({argv + 1, argv + argc}));
  } catch (const std::bad_alloc&) {
    print_message("out of memory");
  } catch (const std::exception& error) {
    print_message(error.what());
  }
  return static_cast<int>(Exit::trouble);
}

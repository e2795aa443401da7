#include "base/heap.h"
#include "base/sudden_end.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/given_files.h"
#include "cli/messages.h"

#include <CLI/CLI.hpp>

#include <cstdlib>
#include <iostream>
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
    return app.add_option(option.names, *target, option.help)->allow_extra_args(!option.names.starts_with('-'));
  }

  template <class Value> CLI::Option* operator()(Value* target) const {
    CLI::Option* added = app.add_option(option.names, *target, option.help);
    return option.names.starts_with('-') ? added->take_last() : added;
  }
};

std::string announce_input(const std::string& typed) {
  const std::string path = find_input(typed);
  if (path != typed) {
    print_message(concat(typed, " is ", path));
  }
  return path;
}

void add_command(CLI::App& parent, Command& command, Command*& chosen) {
  const Command::Help help = command.help();
  CLI::App* app = parent.add_subcommand(help.name, help.summary);
  if (help.summary.empty()) {
    app->group("");
  }
  Text examples;
  examples << "Examples:";
  for (const std::string& example : help.examples) {
    examples << "\n  r2rscope " << help.name << ' ' << example;
  }
  app->footer(examples.str());
  app->callback([&] { chosen = &command; });
  // Options cost more to set up than a small query does, so only the command in use gets its own.
  app->preparse_callback([app, &command](size_t /*remaining*/) {
    for (const Option& option : command.options()) {
      CLI::Option* added = std::visit(OptionAdder{*app, option}, option.target);
      added->required(option.required)->type_name(option.value_name);
      if (!option.choices.empty()) {
        added->transform(CLI::IsMember(option.choices, CLI::ignore_case));
      }
      if (option.is_input()) {
        added->transform(announce_input);
      }
    }
  });
}

Exit run(int argc, char** argv) {
  const std::vector<std::unique_ptr<Command>> commands = make_commands();
  Command* chosen = nullptr;
  CLI::App app("r2rscope shows what .NET's compilers made of your code.", "r2rscope");
  app.set_version_flag("--version", "r2rscope " R2RSCOPE_VERSION);
  app.footer("r2rscope COMMAND --help has its options and examples.");
  app.require_subcommand(0, 1);
  for (const std::unique_ptr<Command>& command : commands) {
    if (argc > 1 && command->help().name == argv[1] && command->takes_verbatim({argv + 2, argv + argc})) {
      return command->run();
    }
    add_command(app, *command, chosen);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> used = app.get_subcommands();
    print_message(
        concat(error.what(), "; see r2rscope ", used.empty() ? "" : used.front()->get_name() + " ", "--help"));
    return Exit::trouble;
  }
  if (chosen == nullptr) {
    std::cerr << app.help();
    return Exit::trouble;
  }
  // What a command has open is left to the system, which frees it far faster.
  std::exit(static_cast<int>(chosen->run())); // NOLINT(concurrency-mt-unsafe): its threads have ended.
}

} // namespace
} // namespace r2rscope::cli

int main(int argc, char** argv) {
  using namespace r2rscope::cli;
  r2rscope::prefer_huge_pages();
  r2rscope::handle_sudden_ends("r2rscope: ", static_cast<int>(Exit::trouble));
  try {
    return static_cast<int>(run(argc, argv));
  } catch (const std::bad_alloc&) {
    print_message("out of memory");
  } catch (const std::exception& error) {
    print_message(error.what());
  }
  return static_cast<int>(Exit::trouble);
}

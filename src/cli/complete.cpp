// What the scripts in completions/ ask. Where it offers nothing, the shell offers files.

#include "analysis/search/completion.h"
#include "base/escape.h"
#include "cli/command.h"
#include "cli/references_option.h"
#include "os/files.h"
#include "os/output_file.h"
#include "sources/input/input.h"

#include <algorithm>
#include <set>

namespace r2rscope::cli {
namespace {

using Candidates = std::set<std::string>;

Candidates methods_of(const std::string& input, std::string_view typed) {
  const std::string path = find_input(input);
  Candidates names;
  // Reading a pipe or the terminal would hang the shell.
  if (is_plain_file(path)) {
    succeeds([&] {
      for (const OpenedSource& each :
           open_input(InputFile::open(path), {.pdbs = {.enabled = false}}, {}, Diagnostics::unreported())) {
        names.merge(complete_pattern(*each.image, typed));
      }
    });
  }
  return names;
}

/// `earlier` are the words between the command's name and the one that is being typed.
Candidates arguments_of(Command& command, std::span<const std::string> earlier, std::string_view typed) {
  const std::vector<Option> options = command.options();
  auto positional = std::ranges::find_if(options, &Option::is_positional);
  auto pending = options.end();
  std::string input;
  for (const std::string& word : earlier) {
    auto filled = std::exchange(pending, options.end());
    if (filled == options.end() && word.starts_with('-')) {
      pending = std::ranges::find_if(options, [&](const Option& option) {
        return option.takes_value() && std::ranges::count(option.spellings(), word) > 0;
      });
      continue;
    }
    filled = filled == options.end() ? positional : filled;
    if (filled != options.end() && filled == positional) {
      positional = std::ranges::find_if(positional + 1, options.end(), &Option::is_positional);
    }
    input = filled != options.end() && filled->is_input() ? word : input;
  }
  if (pending == options.end() && typed.starts_with('-')) {
    Candidates names{"--help"};
    for (const Option& option : options) {
      std::ranges::copy(option.spellings(), std::inserter(names, names.end()));
    }
    return names;
  }
  const auto next = pending != options.end() ? pending : positional;
  if (next == options.end()) {
    return {};
  }
  return next->names.starts_with("PATTERN") ? methods_of(input, typed)
                                            : Candidates(next->choices.begin(), next->choices.end());
}

class CompleteCommand final : public Command {
  Help help() const override { return {"complete"}; }
  std::vector<Option> options() override { return {}; }

  /// The words of a command line after the program's name, up to the cursor.
  bool takes_verbatim(std::span<char* const> arguments) override {
    words_.assign(arguments.begin(), arguments.end());
    words_.resize(std::max<size_t>(words_.size(), 1));
    return true;
  }

  Exit run() override {
    Candidates candidates;
    for (const std::unique_ptr<Command>& command : make_commands()) {
      if (const Help named = command->help(); words_.size() == 1 && !named.summary.empty()) {
        candidates.insert(named.name);
      } else if (words_.size() > 1 && named.name == words_.front()) {
        candidates = arguments_of(*command, std::span(words_).subspan(1, words_.size() - 2), words_.back());
      }
    }
    Text lines;
    for (const std::string& candidate : candidates) {
      if (candidate.starts_with(words_.back())) {
        lines << Escaped{candidate} << '\n';
      }
    }
    OutputFile().write(lines.view());
    return Exit::done;
  }

  std::vector<std::string> words_;
};

} // namespace

std::unique_ptr<Command> make_complete_command() { return std::make_unique<CompleteCommand>(); }

} // namespace r2rscope::cli

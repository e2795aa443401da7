#include "cli/help.h"

#include "base/text.h"

namespace r2rscope::cli {
namespace {

constexpr size_t term_width = 26;
constexpr size_t meaning_width = 72;

void print_entry(Text& out, std::string_view term, std::string_view meaning) {
  out << "  " << term << (term.size() >= term_width ? "\n  " : "");
  out.spaces(term.size() >= term_width ? term_width : term_width - term.size());
  while (meaning.size() > meaning_width) {
    const size_t end = meaning.rfind(' ', meaning_width);
    out << meaning.substr(0, end) << '\n';
    out.spaces(term_width + 2);
    meaning.remove_prefix(end + 1);
  }
  out << meaning << '\n';
}

} // namespace

std::string option_synopsis(const Option& option) {
  Text text;
  Separator comma;
  for (const std::string& spelling : option.spellings()) {
    text << comma << spelling;
  }
  text << (option.value_name.empty() && option.choices.empty() ? "" : " ") << option.value_name;
  Separator bar("|");
  for (const std::string& choice : option.choices) {
    text << bar << choice;
  }
  return text.str();
}

std::string program_help(std::span<const std::unique_ptr<Command>> commands) {
  Text text;
  text << "r2rscope shows what .NET's compilers made of your code.\n\n"
          "Usage: r2rscope COMMAND [ARGUMENT...]\n       r2rscope --version\n\n";
  for (const std::unique_ptr<Command>& command : commands) {
    if (const Command::Help help = command->help(); !help.summary.empty()) {
      text << "  " << help.name;
      text.spaces(12 - help.name.size());
      text << help.summary << '\n';
    }
  }
  return (text << "\nr2rscope COMMAND --help has its options and examples.\n").str();
}

std::string command_help(Command& command) {
  const Command::Help help = command.help();
  const std::vector<Option> options = command.options();
  Text text;
  text << help.summary << "\n\nUsage: r2rscope " << help.name << " [OPTION...]";
  for (const Option& option : options) {
    const std::string name = option.spellings().front();
    const char* more = std::holds_alternative<std::vector<std::string>*>(option.target) ? "..." : "";
    if (option.required) {
      text << ' ' << name << (option.is_positional() ? more : " ") << option.value_name;
    } else if (option.is_positional()) {
      text << " [" << name << more << ']';
    }
  }
  text << "\n\n";
  for (const Option& option : options) {
    print_entry(text, option_synopsis(option), option.help);
  }
  text << "\nExamples:\n";
  for (const std::string& example : help.examples) {
    text << "  r2rscope " << help.name << ' ' << example << '\n';
  }
  return text.str();
}

} // namespace r2rscope::cli

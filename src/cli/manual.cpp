// The man page, which the build makes from the same descriptions as --help.

#include "base/text.h"
#include "cli/help.h"
#include "os/output_file.h"
#include "sources/input/write_guards.h"

namespace r2rscope::cli {
namespace {

constexpr std::string_view manual_start = R"(.TH R2RSCOPE 1 "" "r2rscope )" R2RSCOPE_VERSION R"("
.nh
.ad l
.SH NAME
r2rscope \- show what .NET's compilers made of your code
.SH SYNOPSIS
.B r2rscope
.I COMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
r2rscope reads ReadyToRun images and captures of JIT\-compiled code. It explains each instruction, compares, sizes and
verifies builds, and makes perf and gdb understand precompiled methods. An assembly of an installed .NET can be named
alone, as in
.BR "r2rscope disasm System.Linq Enumerable.Sum" .
.SH COMMANDS
)";

constexpr std::string_view manual_end = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
A finding: differences, a failed check, a budget exceeded, or no method matched.
.TP
.B 2
Wrong usage, or input that is unusable or damaged. Whatever could be read is still printed.
.SH ENVIRONMENT
.TP
.B DOTNET_ROOT
The only .NET in which to look for assemblies.
.TP
.B NO_COLOR
Turns colour off.
.TP
.B R2RSCOPE_STORE
Where gdb and locate keep companions, in place of ~/.debug.
.SH SEE ALSO
The whole manual is installed in share/doc/r2rscope.
)";

struct Roff {
  std::string_view text;
};

Text& operator<<(Text& out, Roff plain) {
  out << "\\&";
  for (const char character : plain.text) {
    switch (character) {
    case '-': out << "\\-"; break;
    case '\'': out << "\\(aq"; break;
    case '|': out << "|\\:"; break;
    case '\\': out << "\\e"; break;
    default: out << character;
    }
  }
  return out;
}

class ManualCommand final : public Command {
  Help help() const override { return {"manual"}; }
  std::vector<Option> options() override { return {{"FILE", "Where to write it", &file_}}; }

  Exit run() override {
    Text page;
    page << manual_start;
    for (const std::unique_ptr<Command>& command : make_commands()) {
      const Help named = command->help();
      if (named.summary.empty()) {
        continue;
      }
      page << ".SS " << named.name << '\n' << Roff{named.summary} << ".\n.PP\n.EX\n";
      for (const std::string& example : named.examples) {
        page << "r2rscope " << named.name << ' ' << Roff{example} << '\n';
      }
      page << ".EE\n";
      for (const Option& option : command->options()) {
        page << ".TP\n\\fB" << Roff{option_synopsis(option)} << "\\fR\n" << Roff{option.help} << '\n';
      }
    }
    OutputFile output(file_, spare_dotnet_files);
    output.write((page << manual_end).view());
    output.commit();
    return Exit::done;
  }

  std::string file_;
};

} // namespace

std::unique_ptr<Command> make_manual_command() { return std::make_unique<ManualCommand>(); }

} // namespace r2rscope::cli

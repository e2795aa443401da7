#include "cli/image_command.h"

namespace r2rscope::cli {
namespace {

class DisasmCommand final : public ImageCommand {
  Help help() const override {
    return {"disasm",
            "The annotated listing",
            {"App.dll Bag.Count", "System.Private.CoreLib.dll 'List<int>.Add' --no-gc", "App.dll --rva 1a2b40",
             "App.dll --naked -o App.asm"}};
  }

  void add_options(std::vector<Option>& options) override {
    options.push_back({"--syntax", "Of x64 and x86 instructions (default: intel)", &syntax_, "", {"intel", "att"}});
    options.push_back({"--naked", "Leave out addresses, tokens and bytes, so that two builds compare as text",
                       &sink_options().naked});
    options.push_back({"--raw", "Add the stored bytes of the code and of each table", &listing_.raw});
    options.push_back({"--bytes,!--no-bytes", "The bytes of each instruction", &sink_options().instruction_bytes});
    switches_.add_bare(options, "Turn off each of the annotations below that is not asked for");
    switches_.add(options, "bounds", "Prolog, Epilog and IL offset marks", listing_.positions);
    switches_.add(options, "unwind", "Unwind headers and codes", listing_.unwind);
    switches_.add(options, "gc", "Which registers and stack slots hold references", listing_.gc);
    switches_.add(options, "variables", "Which variable each operand holds", listing_.variables);
    switches_.add(options, "eh", "Try, catch, filter and finally regions", listing_.regions);
    switches_.add(options, "labels", "Labels for the targets of jumps", listing_.labels);
    switches_.add(options, "names", "Names for import cells, thunks and calls", listing_.names);
    switches_.add(options, "data", "The jump tables and constants that a method uses", listing_.data);
  }

  void describe(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) override {
    switches_.apply();
    listing_.disassembler.syntax = syntax_ == "att" ? Syntax::att : Syntax::intel;
    listing_.disassembler.hides_addresses = sink_options().naked;
    describe_listings(sink, selection, listing_, diagnostics);
  }

  ListingOptions listing_;
  std::string syntax_;
  Switches switches_;
};

} // namespace

std::unique_ptr<Command> make_disasm_command() { return std::make_unique<DisasmCommand>(); }

} // namespace r2rscope::cli

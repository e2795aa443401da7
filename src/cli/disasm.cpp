#include "cli/image_command.h"
#include "cli/source_map_option.h"
#include "report/listing_page.h"

#include <algorithm>
#include <filesystem>

namespace r2rscope::cli {
namespace {

class DisasmCommand final : public ImageCommand {
  Help help() const override {
    return {"disasm",
            "The annotated listing",
            {"App.dll Bag.Count", "System.Linq Enumerable.Sum", "System.Private.CoreLib 'List<int>.Add' --no-gc",
             "App.dll Bag.Count --fields", "App.dll --rva 11191", "App.dll --naked -o App.asm",
             "App.dll --format html -o App.html"}};
  }

  void add_options(std::vector<Option>& options) override {
    allow_format("dasm");
    allow_page(listing_page());
    offsets_.add(options);
    options.push_back({"--syntax", "Of x64 and x86 instructions (default: intel)", &syntax_, "", {"intel", "att"}});
    options.push_back({"--naked,--hide-offsets,--ho",
                       "Leave out addresses, tokens and bytes, so that two builds compare as text",
                       &sink_options().naked});
    options.push_back({"--raw", "Add the stored bytes of the code and of each table", &listing_.raw});
    options.push_back({"--fields,!--no-fields",
                       "Add the fields, elements, indirect calls and checks that instructions stand for",
                       &listing_.fields});
    options.push_back({"--il", "Add the IL, before the code that it became", &listing_.il});
    options.push_back({"--source", "Add the source text; needs the PDB", &listing_.source});
    options.push_back(source_map_.option("implies --source"));
    options.push_back({"--bytes,!--no-bytes", "The bytes of each instruction", &sink_options().instruction_bytes});
    switches_.add_bare(options, "Turn off each of the annotations below that is not asked for");
    switches_.add(options, "bounds", "Prolog, Epilog and IL offset marks", listing_.positions);
    switches_.add(options, "inlinees", "What was inlined, with --offsets jit", listing_.inlinees);
    switches_.add(options, "lines", "The files and lines that the PDB gives", listing_.lines);
    switches_.add(options, "unwind", "Unwind headers and codes", listing_.unwind);
    switches_.add(options, "gc", "Which registers and stack slots hold references", listing_.gc,
                  ",!--hide-transitions,!--ht");
    switches_.add(options, "variables", "Which variable each operand holds", listing_.variables);
    switches_.add(options, "eh", "Try, catch, filter and finally regions", listing_.regions);
    switches_.add(options, "labels", "Labels for the targets of jumps", listing_.labels);
    switches_.add(options, "names", "Names for import cells, thunks and calls", listing_.names);
    switches_.add(options, "data", "The jump tables and constants that a method uses", listing_.data);
  }

  void describe(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) override {
    switches_.apply();
    listing_.disassembler.syntax = syntax_ == "att" ? Syntax::att : Syntax::intel;
    listing_.disassembler.hides_addresses = sink_options().naked || format() == "dasm";
    listing_.offsets = offsets_.style();
    listing_.source_map = source_map_.mappings();
    listing_.source = listing_.source || !listing_.source_map.empty();
    if (format() == "html") {
      describe_listing_page(sink, selection, listing_, sink_options(), diagnostics);
    } else {
      describe_listings(sink, selection, listing_, diagnostics);
    }
  }

  ListingOptions listing_;
  std::string syntax_;
  OffsetsOption offsets_;
  SourceMapOption source_map_;
  Switches switches_;
};

} // namespace

std::unique_ptr<Command> make_disasm_command() { return std::make_unique<DisasmCommand>(); }

} // namespace r2rscope::cli

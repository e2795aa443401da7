#include "cli/image_command.h"
#include "report/section_dump.h"

namespace r2rscope::cli {
namespace {

class DumpCommand final : public ImageCommand {
  Help help() const override {
    return {"dump",
            "Every decoded table",
            {"App.dll Bag.Count", "App.dll --format json", "App.dll --section imports", "App.dll Main --bare --gc"}};
  }

  void add_options(std::vector<Option>& options) override {
    options.push_back(
        {"--section",
         "Dump an image-wide table in place of the methods, by number, by name, or as: " + section_aliases(),
         &sections_, "NAME"});
    options.push_back({"--at", "Say what the collector would see at this hexadecimal address, in place of the tables",
                       &at_, "ADDRESS"});
    options.push_back({"--raw", "Add the stored bytes of the code and of each table", &dump_.raw});
    switches_.add_bare(options, "Turn off each of the tables below that is not asked for");
    switches_.add(options, "bounds", "Native offsets and their IL offsets", dump_.bounds);
    switches_.add(options, "lines", "What the PDB says: files, lines and locals", dump_.lines);
    switches_.add(options, "variables", "Where variables are kept", dump_.variables);
    switches_.add(options, "unwind", "Unwind info", dump_.unwind);
    switches_.add(options, "gc", "GC info", dump_.gc);
    switches_.add(options, "eh", "Exception clauses", dump_.clauses);
    switches_.add(options, "fixups", "The import cells that are filled before the method runs", dump_.fixups);
  }

  std::vector<Rva> selected_addresses() override { return dump_.gc_states = parse_addresses("--at", at_); }
  bool shows_header() const override { return !has_query() && sections_.empty(); }
  bool selects_all() const override { return sections_.empty(); }

  void describe(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) override {
    switches_.apply(!at_.empty());
    dump_sections(sink, selection, sections_, dump_.raw, diagnostics);
    describe_method_tables(sink, selection, dump_, diagnostics);
  }

  DumpOptions dump_;
  std::vector<std::string> sections_;
  std::vector<std::string> at_;
  Switches switches_;
};

} // namespace

std::unique_ptr<Command> make_dump_command() { return std::make_unique<DumpCommand>(); }

} // namespace r2rscope::cli

#include "cli/command.h"
#include "cli/messages.h"
#include "cli/references_option.h"
#include "export/export_files.h"
#include "export/mibc_export.h"

namespace r2rscope::cli {
namespace {

class ExportCommand final : public Command {
  Help help() const override {
    return {"export",
            "Symbols, lines, variables and unwind tables for native tools",
            {"App.dll -o App.dll.debug", "bin/Release/publish -o symbols", "app.capture -o app.debug",
             "App.dll --as r2rmap -o App.ni.r2rmap", "app.capture --as mibc -o App.mibc"}};
  }

  std::vector<Option> options() override {
    return {
        {"PATH,-i,--in",
         "Images, composites, single-file bundles, archives, captures, and folders to search",
         &request_.paths,
         "",
         {},
         true},
        {"-o,--output,--out,--perfmap-path",
         "A file, or - for standard output; a folder if there may be several",
         &request_.output,
         "OUT",
         {},
         true},
        {"--as",
         "An ELF and DWARF companion (default), the runtime's perf map, or from captures one profile for crossgen2's "
         "--mibc",
         &kind_,
         "",
         {"elf", "r2rmap", "mibc"}},
        {"--create-perfmap", "The same as --as r2rmap", [this](bool /*on*/) { kind_ = "r2rmap"; }},
        {"--perfmap-format-version", "The only one that is written", &perf_map_version_, "", {"1"}},
        {"--relocatable", "Write an object file that a linker takes", &request_.options.companion.relocatable},
        {"--dwarf-version", "Default: 5", &dwarf_version_, "", {"4", "5"}},
        {"--dwarf64", "Use the 64-bit DWARF format", &request_.options.companion.dwarf64},
        {"--il-listing,!--no-il-listing", "Without a PDB, write NAME.il beside the output for lines to refer to",
         [this](bool on) { request_.options.writes_listing = on; }},
        {"--member", "Of a bundle or an archive, export only this assembly (default: all)", &request_.members, "NAME"},
        {"--pdb", "A portable PDB, or a folder in which to look for them", &pdbs_, "PATH"},
        references_.option(),
        {"-j,--jobs", "Threads to use (default: one for each processor)", &request_.options.companion.jobs, "N"},
    };
  }

  Exit run() override {
    if (request_.output.empty()) {
      fail(Problem::usage, "-o needs a name");
    }
    request_.options.kind = kind_ == "r2rmap" ? ExportOptions::Kind::perf_map : ExportOptions::Kind::companion;
    request_.options.companion.dwarf_version = dwarf_version_ == "4" ? 4 : 5;
    Diagnostics diagnostics;
    diagnostics.attempt([&] {
      if (kind_ == "mibc") {
        if (!request_.members.empty()) {
          fail(Problem::usage, "--member: a profile is made from captures, which have no members");
        }
        export_mibc(request_.paths, request_.output, diagnostics);
        return;
      }
      request_.open = {references_.paths(), {.paths = {pdbs_.begin(), pdbs_.end()}}};
      ProgressLine progress;
      request_.progress = std::ref(progress);
      export_files(request_, diagnostics);
    });
    return print_diagnostics(diagnostics);
  }

  ExportRequest request_;
  std::string kind_ = "elf";
  std::string perf_map_version_;
  std::string dwarf_version_ = "5";
  std::vector<std::string> pdbs_;
  ReferencesOption references_;
};

} // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

} // namespace r2rscope::cli

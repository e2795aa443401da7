#include "cli/command.h"
#include "cli/document.h"
#include "cli/references_option.h"
#include "os/files.h"
#include "report/image_report.h"

#include <algorithm>

namespace r2rscope::cli {
namespace {

class InfoCommand final : public Command {
  Help help() const override {
    return {"info", "What a file is, or each file in a folder", {"App.dll", "bin/Release/publish --format json"}};
  }

  std::vector<Option> options() override {
    std::vector<Option> options{
        {"PATH", "Files, and folders to search", &paths_, "", {}, true},
        {"--long", "Show flags and sections for the files in folders too", &long_},
    };
    document_.add_options(options);
    return options;
  }

  Exit run() override {
    // Before the output is begun, which may be in one of the folders.
    std::vector<std::vector<GivenFile>> given;
    std::ranges::transform(paths_, std::back_inserter(given), files_given);
    return write_document(document_, paths_, [&](Sink& sink, Diagnostics& diagnostics) {
      const Sink::Scope files = begin_files(sink, !long_ && std::ranges::any_of(paths_, is_folder));
      for (size_t argument = 0; argument < paths_.size(); ++argument) {
        const std::vector<GivenFile>& found = given[argument];
        ProgressLine progress;
        for (size_t index = 0; index < found.size(); ++index) {
          progress("reading", index, found.size());
          describe_file(sink, found[index], diagnostics);
        }
        if (found.empty()) {
          diagnostics.add(Problem::wrong_input, paths_[argument] + ": the folder has no files");
        }
      }
      return Exit::done;
    });
  }

  std::vector<std::string> paths_;
  bool long_ = false;
  DocumentArguments document_;
};

} // namespace

std::unique_ptr<Command> make_info_command() { return std::make_unique<InfoCommand>(); }

} // namespace r2rscope::cli

#include "cli/command.h"
#include "cli/document.h"
#include "cli/given_files.h"
#include "os/files.h"
#include "os/path.h"
#include "report/verify_report.h"
#include "sources/input/input.h"

#include <filesystem>
#include <set>

namespace r2rscope::cli {
namespace {

class VerifyCommand final : public Command {
  Help help() const override {
    return {"verify",
            "Whether the tables agree with the code and the IL",
            {"App.dll", "bin/Release/publish --round-trip --format json"}};
  }

  std::vector<Option> options() override {
    std::vector<Option> options{
        {"PATH", "Images, single-file bundles, and folders to search", &paths_, "", {}, true},
        {"--round-trip", "Also encode every blob again from its decoded values, and compare", &round_trip_},
        {"--notes", "List the harmless faults of Microsoft's compilers too, and do not just count them", &notes_},
        references_.option(),
    };
    document_.add_options(options);
    return options;
  }

  Exit run() override {
    return write_document(document_, paths_, [&](Sink& sink, Diagnostics& diagnostics) {
      open_ = {references_.paths(), {.enabled = false}};
      {
        const Sink::Scope findings = begin_findings(sink);
        for (const std::string& path : paths_) {
          verify_path(sink, path, diagnostics);
        }
      }
      describe_totals(sink, totals_, round_trip_);
      return totals_.of(Severity::error) + totals_.of(Severity::suspect) > 0 ? Exit::finding : Exit::done;
    });
  }

  void verify_path(Sink& sink, const std::string& path, Diagnostics& diagnostics) {
    const std::vector<GivenFile> files = files_given(path);
    ProgressLine progress;
    bool has_image = false;
    for (size_t index = 0; index < files.size(); ++index) {
      progress("verifying", index, files.size());
      has_image = verify_file(sink, files[index], diagnostics) || has_image;
    }
    if (!has_image) {
      diagnostics.add(Problem::wrong_input, concat(path, ": ", no_image_in_folder));
    }
  }

  /// Returns false for a file of another kind, which is no fault if it was only found in a folder.
  bool verify_file(Sink& sink, const GivenFile& given, Diagnostics& diagnostics) {
    Diagnostics of_file;
    std::vector<InputImage> images;
    const bool is_sound = of_file.attempt([&] { images = open_given(given, open_, {}, of_file); });
    for (const auto& [member, image] : images) {
      // A composite can be reached through each of its components too.
      const std::filesystem::path& own = image->file().path();
      if (verified_.insert(full_path(own)).second) {
        describe_findings(sink, text_of(own), verify(*image, {round_trip_, document_.jobs}), notes_, totals_);
        image->modules().report_missing(of_file);
      }
    }
    diagnostics.absorb(of_file, text_of(given.path));
    return !is_sound || !images.empty();
  }

  std::vector<std::string> paths_;
  ReferencesOption references_;
  OpenOptions open_;
  bool round_trip_ = false;
  bool notes_ = false;
  DocumentArguments document_;
  std::set<std::filesystem::path> verified_;
  VerifyTotals totals_;
};

} // namespace

std::unique_ptr<Command> make_verify_command() { return std::make_unique<VerifyCommand>(); }

} // namespace r2rscope::cli

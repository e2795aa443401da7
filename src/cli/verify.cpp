#include "analysis/verify/verify_files.h"
#include "cli/command.h"
#include "cli/document.h"
#include "cli/references_option.h"
#include "cli/tier_option.h"
#include "report/verify_report.h"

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
        {"PATH", "Images, single-file bundles, archives, and folders to search", &request_.paths, "", {}, true},
        {"--round-trip", "Also encode every blob again from its decoded values, and compare",
         &request_.options.round_trip},
        {"--notes", "List the harmless faults of Microsoft's compilers too, and do not just count them", &notes_},
        tier_.option(),
        references_.option(),
    };
    document_.add_options(options);
    return options;
  }

  Exit run() override {
    return write_document(document_, request_.paths, [&](Sink& sink, Diagnostics& diagnostics) {
      request_.references = references_.paths();
      request_.tier = tier_.choice();
      request_.options.jobs = document_.jobs;
      ProgressLine progress;
      request_.progress = std::ref(progress);
      const VerifyResult result = list_findings(sink, diagnostics);
      describe_totals(sink, result, request_.options.round_trip);
      return result.passes() ? Exit::done : Exit::finding;
    });
  }

  VerifyResult list_findings(Sink& sink, Diagnostics& diagnostics) const {
    const Sink::Scope list = begin_findings(sink);
    return verify_files(request_, diagnostics, [&](std::string_view path, std::span<const Finding> findings) {
      describe_findings(sink, path, findings, notes_);
    });
  }

  VerifyRequest request_;
  ReferencesOption references_;
  TierOption tier_;
  bool notes_ = false;
  DocumentArguments document_;
};

} // namespace

std::unique_ptr<Command> make_verify_command() { return std::make_unique<VerifyCommand>(); }

} // namespace r2rscope::cli

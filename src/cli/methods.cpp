#include "analysis/missing/conditional_methods.h"
#include "cli/image_command.h"
#include "report/cost_report.h"
#include "report/coverage_reports.h"
#include "report/use_reports.h"

#include <algorithm>

namespace r2rscope::cli {
namespace {

class MethodsCommand final : public ImageCommand {
  Help help() const override {
    return {"methods",
            "What was compiled, where and how large; or what was not, and why",
            {"App.dll", "System.Linq 'Enumerable.Sum*'", "App.dll --missing", "App.dll --conditional",
             "App.dll Bag.Count --why", "App.dll --with boxes"}};
  }

  void add_options(std::vector<Option>& options) override {
    options.push_back({"--missing", "List the methods that have no native code, with the likely reason", &missing_});
    options.push_back(
        {"--conditional", "List the methods whose code the runtime may reject, with what they require", &conditional_});
    options.push_back({"--why", "Say what made the compiler include each method, and who calls or inlines it", &why_});
    options.push_back({"--mibc", "List the methods of this profile, and whether the image has each", &mibc_, "FILE"});
    options.push_back({"--costs", "Count each method's allocations, boxes, bounds checks and indirect calls", &costs_});
    options.push_back({"--with", "List only the methods that have some; may be repeated, and implies --costs", &with_,
                       "", cost_names()});
  }

  std::optional<ProfileDetail> profile_detail() const override {
    return missing_ || conditional_ || why_ || has_costs() || !mibc_.empty() ? std::nullopt
                                                                             : std::optional(ProfileDetail::names);
  }

  std::vector<Method> select(const CodeSource& image, const MethodQuery& query, Diagnostics& diagnostics) override {
    if (missing_ && conditional_) {
      fail(Problem::usage, "--missing and --conditional list different methods; give one of them");
    }
    if ((missing_ || conditional_) && as_image(image) == nullptr) {
      fail(Problem::wrong_input, "is a JIT capture, and ", missing_ ? "--missing" : "--conditional",
           " is about precompiled code");
    }
    if (why_ && (missing_ || conditional_ || !mibc_.empty() || !has_query())) {
      fail(Problem::usage, "--why explains the methods that PATTERN or --rva selects, and goes with no other list");
    }
    if (why_ && as_image(image) == nullptr) {
      fail(Problem::wrong_input, "is a JIT capture, and --why is about precompiled code");
    }
    if (!mibc_.empty() && (missing_ || conditional_ || !query.addresses.empty())) {
      fail(Problem::usage, "--mibc lists a profile's methods, which only a name can select");
    }
    if (has_costs() && (missing_ || conditional_ || why_ || !mibc_.empty())) {
      fail(Problem::usage, "--costs and --with go with the plain list of methods");
    }
    if (missing_ && !query.addresses.empty()) {
      fail(Problem::usage, "--rva cannot select a --missing method, which has no address");
    }
    if (missing_) {
      return find_missing_methods(image, query, diagnostics);
    }
    return conditional_ ? find_conditional_methods(image, query, diagnostics) : find_methods(image, query, diagnostics);
  }

  void explain_no_methods(std::span<const OpenedSource> images, const MethodQuery& query) override {
    const bool has_code = std::ranges::any_of(images, [&](const OpenedSource& each) {
      return (missing_ || conditional_) && !find_methods(*each.image, query, Diagnostics::unreported()).empty();
    });
    if (has_code) {
      print_message(concat("no method ", has_query() ? "that matches " : "",
                           missing_ ? "lacks native code" : "has a condition of its own"));
    } else {
      ImageCommand::explain_no_methods(images, query);
    }
  }

  void describe(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) override {
    if (!mibc_.empty()) {
      compare_with_mibc(sink, mibc_, query(), selection, diagnostics);
    } else if (why_) {
      describe_causes(sink, selection, diagnostics);
    } else if (missing_) {
      describe_missing_methods(sink, selection, diagnostics);
    } else if (conditional_) {
      describe_conditional_methods(sink, selection, diagnostics);
    } else if (has_costs()) {
      describe_method_costs(sink, selection, with_, diagnostics);
    } else {
      describe_method_list(sink, selection, diagnostics);
    }
  }

  bool has_costs() const { return costs_ || !with_.empty(); }

  bool missing_ = false;
  bool costs_ = false;
  std::vector<std::string> with_;
  bool conditional_ = false;
  bool why_ = false;
  std::string mibc_;
};

} // namespace

std::unique_ptr<Command> make_methods_command() { return std::make_unique<MethodsCommand>(); }

} // namespace r2rscope::cli

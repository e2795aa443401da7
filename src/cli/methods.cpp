#include "cli/image_command.h"

namespace r2rscope::cli {
namespace {

class MethodsCommand final : public ImageCommand {
  Help help() const override {
    return {"methods", "What was compiled, where and how large", {"App.dll", "System.Linq.dll 'Enumerable.Sum*'"}};
  }

  void describe(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) override {
    describe_method_list(sink, selection, diagnostics);
  }
};

} // namespace

std::unique_ptr<Command> make_methods_command() { return std::make_unique<MethodsCommand>(); }

} // namespace r2rscope::cli

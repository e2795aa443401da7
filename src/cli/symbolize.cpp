#include "cli/image_command.h"
#include "os/standard_input.h"
#include "report/address_report.h"

namespace r2rscope::cli {
namespace {

class SymbolizeCommand final : public ImageCommand {
  Help help() const override {
    return {"symbolize",
            "Address to method, IL offset and source line",
            {"App.dll 11191 0x11180", "App.dll --pdb symbols/ < addresses.txt",
             "App.dll --base 7f31c2a00000 7f31c2a11191 --format json"}};
  }

  void add_options(std::vector<Option>& options) override {
    options.push_back({"RVA", "Hexadecimal addresses; without any, one on each line of standard input", &rvas_});
    options.push_back({"--base", "Addresses are those of a process that has the image here", &base_, "ADDRESS"});
  }

  bool takes_pattern() const override { return false; }
  bool selects_all() const override { return false; }

  void describe(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) override {
    const std::optional<TypedAddress> base = TypedAddress::parse(base_);
    if (!base || !base->module.empty()) {
      fail(Problem::usage, "--base takes a hexadecimal address, not '", base_, '\'');
    }
    if (selection.images.size() > 1) {
      fail(Problem::usage, "each image has addresses of its own; name one, or choose it with --member");
    }
    const CodeSource& image = *selection.images.front().image;
    if (rvas_.empty() && image.file().path() == "-") {
      fail(Problem::usage, "standard input holds the image, so give the addresses as arguments");
    }
    AddressReport report(sink, is_json() ? Format::json : Format::text, image, base->value, diagnostics);
    for (const std::string& rva : rvas_) {
      report.add(rva);
    }
    if (rvas_.empty()) {
      for_each_input_line([&](std::string_view line) { report.add(line); }, [&] { sink.flush(); });
    }
  }

  std::vector<std::string> rvas_;
  std::string base_ = "0";
};

} // namespace

std::unique_ptr<Command> make_symbolize_command() { return std::make_unique<SymbolizeCommand>(); }

} // namespace r2rscope::cli

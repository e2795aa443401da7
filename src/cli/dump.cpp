#include "cli/image_command.h"
#include "report/section_dump.h"
#include "sources/r2r/image.h"

#include <algorithm>

namespace r2rscope::cli {
namespace {

RvaRange parse_range(std::string_view typed) {
  const size_t colon = typed.find(':');
  const std::optional<uint32_t> rva = parse_hex(typed.substr(0, colon));
  const std::optional<uint32_t> size =
      colon != std::string_view::npos ? parse_hex(typed.substr(colon + 1)) : std::nullopt;
  if (!rva || !size) {
    fail(Problem::usage, "--dump-rva takes a hexadecimal address and size, as in 10ca0:20, not '", typed, '\'');
  }
  return {Rva{*rva}, *size};
}

class DumpCommand final : public ImageCommand {
  Help help() const override {
    return {"dump",
            "Every decoded table",
            {"App.dll Bag.Count", "App.dll --format json", "App.dll --section imports", "App.dll Main --bare --gc"}};
  }

  void add_options(std::vector<Option>& options) override {
    options.push_back(
        {"-s,--section",
         "Dump an image-wide table in place of the methods, by number, by name, or as: " + section_aliases(),
         &sections_, "NAME"});
    options.push_back({"--at", "Say what the collector would see at this hexadecimal address, in place of the tables",
                       &at_, "ADDRESS"});
    options.push_back({"--raw", "Add the stored bytes of the code and of each table", &dump_.raw});
    options.push_back({"--header", "Start with the image's header, even with PATTERN or --section", &header_});
    options.push_back({"--sectionContents,--sc", "Add every image-wide table",
                       [this](bool /*on*/) { added_sections_.emplace_back("all"); }});
    options.push_back(
        {"--pgo", "Add the embedded profile data", [this](bool /*on*/) { added_sections_.emplace_back("pgo"); }});
    options.push_back({"--signatureBinary,--sb,--inlineSignatureBinary,--isb", "Add the stored signature of each fixup",
                       &dump_.signatures});
    options.push_back(
        {"--dump-rva", "Dump these bytes in place of the methods; both numbers are hexadecimal", &ranges_, "RVA:SIZE"});
    switches_.add_bare(options, "Turn off each of the tables below that is not asked for");
    switches_.add(options, "bounds", "Native offsets and their IL offsets", dump_.bounds);
    switches_.add(options, "lines", "What the PDB says: files, lines and locals", dump_.lines);
    switches_.add(options, "variables", "Where variables are kept", dump_.variables);
    switches_.add(options, "unwind", "Unwind info", dump_.unwind);
    switches_.add(options, "gc", "GC info", dump_.gc);
    switches_.add(options, "eh", "Exception clauses", dump_.clauses);
    switches_.add(options, "fixups", "The import cells that are filled before the method runs", dump_.fixups);
  }

  std::vector<uint64_t> selected_addresses() override { return dump_.gc_states = parse_addresses("--at", at_); }
  bool shows_header() const override { return header_ || (!has_query() && selects_all()); }
  std::optional<ProfileDetail> profile_detail() const override {
    return selects_all() ? std::optional(ProfileDetail::data) : std::nullopt;
  }

  bool selects_all() const override { return sections_.empty() && ranges_.empty(); }

  void describe(Sink& sink, const MethodSelection& selection, Diagnostics& diagnostics) override {
    switches_.apply(!at_.empty());
    if (!sections_.empty() && as_image(*selection.images.front().image) == nullptr) {
      fail(Problem::wrong_input,
           "is a JIT capture, which has no sections; without --section, `dump` shows all that it holds");
    }
    std::vector<RvaRange> ranges;
    std::ranges::transform(ranges_, std::back_inserter(ranges), parse_range);
    added_sections_.insert(added_sections_.end(), sections_.begin(), sections_.end());
    dump_sections(sink, selection, added_sections_, dump_.raw, diagnostics);
    dump_bytes(sink, selection, ranges, diagnostics);
    describe_method_tables(sink, selection, dump_, diagnostics);
  }

  DumpOptions dump_;
  std::vector<std::string> sections_;
  std::vector<std::string> added_sections_;
  std::vector<std::string> ranges_;
  std::vector<std::string> at_;
  bool header_ = false;
  Switches switches_;
};

} // namespace

std::unique_ptr<Command> make_dump_command() { return std::make_unique<DumpCommand>(); }

} // namespace r2rscope::cli

#include "cli/image_command.h"

#include "os/path.h"
#include "report/image_report.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace r2rscope::cli {
namespace {

std::optional<uint32_t> parse_number(std::string_view typed) {
  if (typed.starts_with("0x") || typed.starts_with("0X")) {
    return parse_hex(typed);
  }
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(typed.begin(), typed.end(), number);
  return error == std::errc() && end == typed.end() ? std::optional(number) : std::nullopt;
}

} // namespace

void print_no_match(std::span<const InputImage> images, const MethodQuery& query) {
  const SourceTraits& traits = images.front().image->traits();
  Text message;
  message << "no " << traits.adjective << " method";
  if (!query.pattern.empty()) {
    message << " matches '" << query.pattern << '\'' << (query.addresses.empty() ? "" : " and");
  }
  Separator comma;
  const bool are_rvas = std::ranges::all_of(query.addresses, [](uint64_t each) { return each <= UINT32_MAX; });
  for (const uint64_t address : query.addresses) {
    message << (comma.used() ? "" : concat(" holds ", are_rvas ? "RVA " : "")) << comma << Hex{address};
  }
  if (!are_rvas && !traits.is_of_process) {
    fail(Problem::usage, "an RVA has up to 32 bits; `symbolize --base` takes the addresses of a process");
  }
  print_message(message.view());
  if (!traits.absence.empty()) {
    print_message(concat("  ", traits.absence));
  }
  const NoMatch explanation = explain_no_match(images, query);
  for (const std::string& name : explanation.not_precompiled) {
    print_message("  exists but was not precompiled: " + name);
  }
  if (explanation.has_missing_method) {
    print_message("  `r2rscope methods --missing` with the same input and pattern gives the likely reason");
  }
  for (const std::string& name : explanation.nearest) {
    print_message("  nearest: " + name);
  }
}

std::vector<Option> ImageCommand::options() {
  std::vector<Option> options{
      {"INPUT,-i,--in",
       "A ReadyToRun image, composite, component, single-file bundle or JIT capture; - for standard input; or the name "
       "of an "
       "assembly of an installed .NET",
       &input_,
       "",
       {},
       true},
      {"--member", "Of a single-file bundle, read only this assembly (default: all)", &members_, "NAME"},
      references_.option(),
      {"--pdb", "A portable PDB, or a folder of them, if it is not beside the image or embedded", &pdbs_, "PATH"},
      {"--no-pdb", "Use no PDB", &ignores_pdbs_},
  };
  if (takes_pattern()) {
    const std::vector<Option> of_query{
        {"PATTERN,-q,--query",
         "Type.Method, with * for any text; a signature; or a token. Case matters only if it has a capital",
         &query_.pattern},
        {"--rva", "Select the method that holds this hexadecimal address", &addresses_, "ADDRESS"},
        {"--regex", "PATTERN is a regular expression, to be found in the signature", &query_.is_regex},
        {"-k,--keyword", "In place of PATTERN, any part of the signature, in any letter case", &keywords_, "TEXT"},
        {"-f,--runtimefunction", "Select the method that has the runtime function with this index or address",
         &functions_, "NUMBER"},
        {"-n,--normalize", "List methods by name, not by address", &sorts_by_name_},
    };
    options.insert(options.begin() + 1, of_query.begin(), of_query.end());
  }
  add_options(options);
  document_.add_options(options);
  return options;
}

std::vector<uint64_t> parse_addresses(std::string_view option, const std::vector<std::string>& texts) {
  std::vector<uint64_t> addresses;
  for (const std::string& text : texts) {
    const std::optional<uint64_t> address = parse_wide_hex(text);
    if (!address) {
      fail(Problem::usage, option, " takes a hexadecimal address, not '", text, '\'');
    }
    addresses.push_back(*address);
  }
  return addresses;
}

void ImageCommand::read_arguments() {
  query_.addresses = parse_addresses("--rva", addresses_);
  std::ranges::copy(selected_addresses(), std::back_inserter(query_.addresses));
  if (!keywords_.empty()) {
    if (!query_.pattern.empty() || query_.is_regex || keywords_.size() > 1) {
      fail(Problem::usage, "give one --keyword or one PATTERN; --regex 'A|B' selects either of two");
    }
    query_.pattern = keywords_.front();
    query_.is_keyword = true;
  }
  open_ = {references_.paths(), {!ignores_pdbs_, {pdbs_.begin(), pdbs_.end()}}};
}

void ImageCommand::select_functions(const Image& image) {
  for (const std::string& typed : functions_) {
    const std::optional<uint32_t> number = parse_number(typed);
    if (!number) {
      fail(Problem::usage, "--runtimefunction takes a number, in decimal or after 0x, not '", typed, '\'');
    }
    query_.addresses.push_back(*number < image.functions().size() ? raw(image.functions()[*number].code.rva) : *number);
  }
}

Exit ImageCommand::run() {
  std::vector<std::string> inputs = pdbs_;
  inputs.push_back(input_);
  if (document_.page) {
    document_.page->title = concat(text_of(std::filesystem::path(input_).filename()), ": ", document_.page->title);
  }
  return write_document(document_, inputs, [&](Sink& sink, Diagnostics& diagnostics) {
    read_arguments();
    Diagnostics of_input;
    try {
      const Exit exit = describe_input(sink, of_input);
      diagnostics.absorb(of_input, input_);
      return exit;
    } catch (const Error& error) {
      diagnostics.absorb(of_input, input_);
      const bool is_about_input = error.problem() != Problem::usage && error.problem() != Problem::output;
      fail(error.problem(), is_about_input ? input_ + ": " : "", error.what());
    }
  });
}

void ImageCommand::explain_no_methods(std::span<const InputImage> images, const MethodQuery& query) {
  if (has_query()) {
    print_no_match(images, query);
  } else {
    print_message(concat(input_, ": ", images.front().image->traits().has_no_methods));
  }
}

Exit ImageCommand::describe_input(Sink& sink, Diagnostics& diagnostics) {
  images_ = open_input(InputFile::open(input_), open_, members_, diagnostics);
  select_functions(*images_.front().image);
  MethodSelection selection{{}, document_.jobs};
  bool is_empty = true;
  for (const auto& [member, image] : images_) {
    Diagnostics of_image;
    selection.images.push_back(
        {image.get(), member, has_query() || selects_all() ? select(*image, query_, of_image) : std::vector<Method>()});
    if (sorts_by_name_) {
      sort_by_name(*image, selection.images.back().methods);
    }
    is_empty = is_empty && selection.images.back().methods.empty();
    diagnostics.absorb(of_image, member);
  }
  describe_images(sink, images_, shows_header(), diagnostics);
  describe(sink, selection, diagnostics);
  const bool found_nothing = is_empty && has_query();
  if (found_nothing || (is_empty && selects_all() && diagnostics.empty())) {
    explain_no_methods(images_, query_);
  }
  std::vector<const Originals*> sources;
  for (const InputImage& each : images_) {
    each.image->modules().report_missing(diagnostics);
    sources.push_back(&each.image->originals());
  }
  Originals::report_unused(sources, diagnostics);
  return found_nothing ? Exit::finding : Exit::done;
}

void Switches::add(std::vector<Option>& options, const std::string& name, const std::string& help, bool& target,
                   std::string_view other_names) {
  const size_t index = switches_.size();
  switches_.push_back({&target, {}});
  options.push_back({concat("--", name, ",!--no-", name, other_names), help,
                     [this, index](bool on) { switches_[index].chosen = on; }});
}

void Switches::add_bare(std::vector<Option>& options, const std::string& help) {
  options.push_back({"--bare", help, &bare_});
}

void Switches::apply(bool bare) const {
  for (const Switch& each : switches_) {
    *each.target = each.chosen.value_or(!bare_ && !bare);
  }
}

} // namespace r2rscope::cli

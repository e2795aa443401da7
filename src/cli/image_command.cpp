#include "cli/image_command.h"

#include "analysis/search/name_order.h"
#include "analysis/search/suggestions.h"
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

void print_no_match(std::span<const OpenedSource> images, const MethodQuery& query) {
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
       "A ReadyToRun image, composite, component, single-file bundle, archive, folder or JIT capture; - for standard "
       "input; or the name "
       "of an "
       "assembly of an installed .NET",
       &request_.input,
       "",
       {},
       true},
      {"--member", "Of a bundle or an archive, read only this assembly (default: all)", &request_.members, "NAME"},
      tier_.option(),
      references_.option(),
      {"--pdb", "A portable PDB, or a folder of them, if it is not beside the image or embedded", &pdbs_, "PATH"},
      {"--no-pdb", "Use no PDB", &ignores_pdbs_},
  };
  if (takes_pattern()) {
    const std::vector<Option> of_query{
        {"PATTERN,-q,--query",
         "Type.Method, with * for any text; a signature; or a token. Case matters only if it has a capital",
         &request_.query.pattern},
        {"--rva", "Select the method that holds this hexadecimal address", &addresses_, "ADDRESS"},
        {"--regex", "PATTERN is a regular expression, to be found in the signature", &request_.query.is_regex},
        {"-k,--keyword", "In place of PATTERN, any part of the signature, in any letter case", &keywords_, "TEXT"},
        {"-f,--runtimefunction", "Select the method that has the runtime function with this index or address",
         &functions_, "NUMBER"},
        {"-n,--normalize", "List methods by name, not by address", &request_.sorts_by_name},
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
    const std::optional<TypedAddress> address = TypedAddress::parse(text);
    if (!address) {
      fail(Problem::usage, option, " takes a hexadecimal address, not '", text, '\'');
    }
    addresses.push_back(address->value);
  }
  return addresses;
}

void ImageCommand::read_arguments() {
  request_.query.addresses = parse_addresses("--rva", addresses_);
  std::ranges::copy(selected_addresses(), std::back_inserter(request_.query.addresses));
  if (!keywords_.empty()) {
    if (!request_.query.pattern.empty() || request_.query.is_regex || keywords_.size() > 1) {
      fail(Problem::usage, "give one --keyword or one PATTERN; --regex 'A|B' selects either of two");
    }
    request_.query.pattern = keywords_.front();
    request_.query.is_keyword = true;
  }
  request_.open = {references_.paths(), {!ignores_pdbs_, {pdbs_.begin(), pdbs_.end()}}, tier_.choice()};
  for (const std::string& typed : functions_) {
    const std::optional<uint32_t> number = parse_number(typed);
    if (!number) {
      fail(Problem::usage, "--runtimefunction takes a number, in decimal or after 0x, not '", typed, '\'');
    }
    request_.functions.push_back(*number);
  }
  request_.selects_all = selects_all();
  request_.find = std::bind_front(&ImageCommand::select, this);
  request_.jobs = document_.jobs;
}

Exit ImageCommand::run() {
  std::vector<std::string> inputs = pdbs_;
  inputs.push_back(request_.input);
  if (document_.page) {
    document_.page->title =
        concat(text_of(std::filesystem::path(request_.input).filename()), ": ", document_.page->title);
  }
  return write_document(document_, inputs, [&](Sink& sink, Diagnostics& diagnostics) {
    read_arguments();
    Diagnostics of_input;
    try {
      const Exit exit = describe_input(sink, of_input);
      diagnostics.absorb(of_input, request_.input);
      return exit;
    } catch (const Error& error) {
      diagnostics.absorb(of_input, request_.input);
      const bool is_about_input = error.problem() != Problem::usage && error.problem() != Problem::output;
      fail(error.problem(), is_about_input ? request_.input + ": " : "", error.what());
    }
  });
}

void ImageCommand::explain_no_methods(std::span<const OpenedSource> images, const MethodQuery& query) {
  if (has_query()) {
    print_no_match(images, query);
  } else {
    print_message(concat(request_.input, ": ", images.front().image->traits().has_no_methods));
  }
  if (const std::string& tier = request_.open.tier.name;
      !tier.empty() && images.front().image->traits().is_of_process) {
    print_message(concat("  only bodies in ", tier, " were looked at; --tier best takes what each method reached"));
  }
}

Exit ImageCommand::describe_input(Sink& sink, Diagnostics& diagnostics) {
  if (const std::optional<ProfileDetail> detail = profile_detail(); detail && is_mibc_file(request_.input)) {
    return describe_mibc_input(sink, request_, *detail, diagnostics);
  }
  selected_ = select_methods(request_, diagnostics);
  describe_images(sink, selected_.images, shows_header(), diagnostics);
  describe(sink, selected_.selection, diagnostics);

  const bool found_nothing = selected_.is_empty() && has_query();
  if (found_nothing || (selected_.is_empty() && selects_all() && diagnostics.empty())) {
    explain_no_methods(selected_.images, selected_.query);
  }
  selected_.report_references(diagnostics);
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

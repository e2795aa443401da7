#include "cli/mibc_input.h"

#include "cli/messages.h"
#include "os/files.h"
#include "os/output_file.h"
#include "report/mibc_report.h"
#include "sources/input/identity.h"

namespace r2rscope::cli {

bool is_mibc_file(const std::filesystem::path& path) {
  bool found = false;
  if (is_plain_file(path)) {
    succeeds(
        [&] { found = identify(InputFile::open(path).bytes(), Diagnostics::unreported()).kind == FileKind::mibc; });
  }
  return found;
}

Exit describe_mibc_input(Sink& sink, const SelectionRequest& request, ProfileDetail detail, Diagnostics& diagnostics) {
  static constexpr Key shown_key{"profile", ""};
  static constexpr Key hidden_key{"profile", "", Style::hidden};
  if (!request.query.addresses.empty() || !request.functions.empty() || !request.members.empty()) {
    fail(Problem::wrong_input, "is a MIBC profile, whose methods only a name can select");
  }
  const InputFile file = InputFile::open(request.input);
  const Mibc profile(file.bytes(), diagnostics);
  const bool with_data = detail == ProfileDetail::data;
  {
    const Sink::Scope header =
        sink.record(with_data && !request.has_query() ? shown_key : hidden_key, Layout::paragraph);
    describe_mibc(sink, profile);
  }
  std::vector<MibcMethod> methods = find_profiled_methods(profile, request.query, diagnostics);
  if (request.sorts_by_name) {
    sort_profiled_methods(profile, methods);
  }
  describe_profiled_methods(sink, profile, methods, with_data, request.jobs, diagnostics);
  if (methods.empty() && request.has_query()) {
    print_message(concat("no method of the profile matches '", request.query.pattern, '\''));
    return Exit::finding;
  }
  return Exit::done;
}

void compare_with_mibc(Sink& sink, const std::string& path, const MethodQuery& query, const MethodSelection& selection,
                       Diagnostics& diagnostics) {
  if (selection.images.front().image->traits().is_of_process) {
    fail(Problem::wrong_input, "is a JIT capture, and --mibc is about precompiled code");
  }
  protect_input(path);
  Diagnostics of_profile;
  of_profile.attempt([&] {
    const InputFile file = InputFile::open(path);
    const Mibc profile(file.bytes(), of_profile);
    describe_profile_coverage(sink, profile, cover_profile(profile, query, selection, diagnostics), of_profile);
  });
  diagnostics.absorb(of_profile, path);
}

} // namespace r2rscope::cli

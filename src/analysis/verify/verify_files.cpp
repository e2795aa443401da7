#include "analysis/verify/verify_files.h"

#include "os/files.h"
#include "os/path.h"
#include "sources/input/given_files.h"

#include <set>

namespace r2rscope {
namespace {

class FilesVerifier {
public:
  FilesVerifier(const VerifyRequest& request, Diagnostics& diagnostics, const FindingsVisitor& visit)
      : request_(request), diagnostics_(diagnostics), visit_(visit) {}

  VerifyResult run() {
    for (const std::string& path : request_.paths) {
      verify_path(path);
    }
    return result_;
  }

private:
  void verify_path(const std::string& path) {
    const std::vector<GivenFile> files = files_given(path);
    bool has_image = false;
    for (size_t index = 0; index < files.size(); ++index) {
      if (request_.progress) {
        request_.progress("verifying", index, files.size());
      }
      has_image = verify_file(files[index]) || has_image;
    }
    if (!has_image) {
      diagnostics_.add(Problem::wrong_input, concat(path, ": ", no_image_in_folder));
    }
  }

  /// Returns false for a file of another kind, which is no fault if it was only found in a folder.
  bool verify_file(const GivenFile& given) {
    Diagnostics of_file;
    std::vector<OpenedSource> images;
    const bool is_sound = of_file.attempt(
        [&] { images = open_given(given, {request_.references, {.enabled = false}, request_.tier}, {}, of_file); });
    for (const auto& [member, image] : images) {
      // A composite can be reached through each of its components too.
      const std::filesystem::path& own = image->file().path();
      if (verified_.insert(full_path(own)).second) {
        add(text_of(own), verify(*image, request_.options));
        image->modules().report_missing(of_file);
      }
    }
    diagnostics_.absorb(of_file, text_of(given.path));
    return !is_sound || !images.empty();
  }

  void add(std::string_view path, const Verification& verification) {
    ++result_.images;
    result_.counts += verification.counts;
    for (const Finding& finding : verification.findings) {
      ++result_.findings.at(static_cast<size_t>(severity_of(finding.check)));
    }
    visit_(path, verification.findings);
  }

  const VerifyRequest& request_;
  Diagnostics& diagnostics_;
  const FindingsVisitor& visit_;
  std::set<std::filesystem::path> verified_;
  VerifyResult result_;
};

} // namespace

VerifyResult verify_files(const VerifyRequest& request, Diagnostics& diagnostics, const FindingsVisitor& visit) {
  return FilesVerifier(request, diagnostics, visit).run();
}

} // namespace r2rscope

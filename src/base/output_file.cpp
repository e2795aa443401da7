#include "base/output_file.h"

#include "base/descriptor.h"
#include "base/sudden_end.h"

#include <fcntl.h>

#include <cstdio>
#include <mutex>
#include <random>
#include <set>

namespace r2rscope {
namespace {

class ProtectedFiles {
public:
  static ProtectedFiles& all() {
    static ProtectedFiles files;
    return files;
  }

  void add(const std::filesystem::path& path) {
    std::error_code missing;
    const std::scoped_lock lock(mutex_);
    paths_.insert(std::filesystem::canonical(path, missing));
  }

  bool contains(const std::filesystem::path& canonical) {
    const std::scoped_lock lock(mutex_);
    return paths_.contains(canonical);
  }

private:
  std::mutex mutex_;
  std::set<std::filesystem::path> paths_;
};

} // namespace

void protect_input(const std::filesystem::path& path) { ProtectedFiles::all().add(path == "-" ? "/dev/stdin" : path); }

void Output::write_at(uint64_t /*offset*/, std::string_view /*bytes*/) {
  fail(Problem::output, "a stream can only be written in order");
}

void StringOutput::write_at(uint64_t offset, std::string_view bytes) {
  contents_.resize(std::max(contents_.size(), offset + bytes.size()));
  contents_.replace(offset, bytes.size(), bytes);
}

OutputFile::OutputFile(const std::filesystem::path& path, std::filesystem::perms permissions) {
  namespace fs = std::filesystem;
  if (path.empty() || path == "-") {
    writing_ = "cannot write to standard output";
    descriptor_ = std::make_unique<Descriptor>(::dup(STDOUT_FILENO), Problem::output, writing_);
    return;
  }
  writing_ = concat("cannot write ", path.native());
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    descriptor_ = std::make_unique<Descriptor>(::open(path.c_str(), O_WRONLY | O_CLOEXEC), Problem::output, writing_);
    return;
  }
  // Resolving links keeps them pointing at the new contents.
  destination_ = fs::exists(existing) ? fs::canonical(path, error) : path;
  require_unprotected();
  temporary_ = std::make_unique<TemporaryName>(destination_.parent_path() /
                                               concat(".r2rscope-", HexDigits{std::random_device()(), 8}));
  const auto mode = static_cast<mode_t>(fs::exists(existing) ? existing.permissions() : permissions);
  descriptor_ = std::make_unique<Descriptor>(::open(temporary_->c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode),
                                             Problem::output, writing_);
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_->number(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno != EINTR) {
      fail_system_call(Problem::output, writing_);
    }
  }
}

void OutputFile::write_at(uint64_t offset, std::string_view bytes) {
  if (::lseek(descriptor_->number(), static_cast<off_t>(offset), SEEK_SET) < 0) {
    fail_system_call(Problem::output, writing_);
  }
  write(bytes);
}

void OutputFile::reserve(uint64_t offset, uint64_t size) {
  // If this fails for a reason that matters, so will the write.
  ::fallocate(descriptor_->number(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset), static_cast<off_t>(size));
}

void OutputFile::require_unprotected() const {
  if (!destination_.empty() && ProtectedFiles::all().contains(destination_)) {
    fail(Problem::usage, destination_.native(), " is an input, and will not be overwritten");
  }
}

void OutputFile::commit() {
  require_unprotected();
  if (temporary_ != nullptr && std::rename(temporary_->c_str(), destination_.c_str()) != 0) {
    fail_system_call(Problem::output, writing_);
  }
  temporary_.reset();
}

bool OutputFile::is_terminal() const { return ::isatty(descriptor_->number()) != 0; }

} // namespace r2rscope

#include "os/output_file.h"

#include "os/input_file.h"
#include "os/posix/descriptor.h"
#include "os/sudden_end.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <charconv>
#include <cstdio>
#include <mutex>
#include <random>
#include <set>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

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

/// The entry of a /proc/PID/fd folder that a path leads through, as /dev/stdout does. Empty if there is none.
fs::path descriptor_link(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int count = 0; count < most_links && fs::is_symlink(path, error); ++count) {
    const fs::path folder = fs::canonical(fs::absolute(path, error).parent_path(), error);
    if (folder.native().starts_with("/proc/") && folder.filename() == "fd") {
      return folder / path.filename();
    }
    path = folder / fs::read_symlink(path, error);
  }
  return {};
}

/// Negative if the link is another process's.
int own_descriptor(const fs::path& link) {
  int number = -1;
  if (std::error_code error; fs::equivalent(link.parent_path(), "/proc/self/fd", error)) {
    const std::string name = link.filename();
    std::from_chars(name.data(), name.data() + name.size(), number);
  }
  return number;
}

std::string temporary_name_beside(const fs::path& path) {
  return path.parent_path() / concat(".r2rscope-", HexDigits{std::random_device()(), 8});
}

int create_file(const TemporaryName& name, mode_t mode) {
  return ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

} // namespace

void protect_input(const std::filesystem::path& path) { ProtectedFiles::all().add(path == "-" ? "/dev/stdin" : path); }

OutputFile::OutputFile(const fs::path& path, WriteGuard guard) : guard_(guard) {
  const fs::path link = descriptor_link(path);
  const int stream = path.empty() || path == "-" ? STDOUT_FILENO : own_descriptor(link);
  is_standard_output_ = stream == STDOUT_FILENO;
  writing_ = concat("cannot write ", is_standard_output_ ? "to standard output" : path.native());
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  int number = -1;
  if (stream >= 0) {
    // Opening it again would not share its position with whoever else writes to it.
    number = ::fcntl(stream, F_DUPFD_CLOEXEC, 0);
  } else if (!link.empty() || (fs::exists(existing) && !fs::is_regular_file(existing))) {
    number = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    // Resolving links keeps them pointing at the new contents.
    destination_ = fs::exists(existing) ? fs::canonical(path, error) : path;
    require_replaceable();
    temporary_ = std::make_unique<TemporaryName>(temporary_name_beside(destination_));
    // Whether others may read it is not known until it is written.
    number = create_file(*temporary_, S_IRUSR | S_IWUSR);
  }
  descriptor_ = std::make_unique<Descriptor>(number, Problem::output, writing_);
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

void OutputFile::require_replaceable() const {
  std::string_view spared = ProtectedFiles::all().contains(destination_) ? "an input" : "";
  if (std::error_code missing; spared.empty() && fs::file_size(destination_, missing) > 0 && !missing) {
    spared = ::access(destination_.c_str(), R_OK) == 0 ? guard_(InputFile::open(destination_)) : "not yours to read";
  }
  if (!spared.empty()) {
    fail(Problem::usage, destination_.native(), " is ", spared, ", and will not be overwritten");
  }
}

/// Failures are passed over: some file systems have no permissions, and few users can give a file away.
void OutputFile::set_permissions() const {
  struct stat model{};
  if (::stat(destination_.c_str(), &model) != 0) {
    // What a new file gets depends on the umask, or else on its folder's ACL.
    const TemporaryName name(temporary_name_beside(destination_));
    ::fstat(Descriptor(create_file(name, DEFFILEMODE), Problem::output, writing_).number(), &model);
  } else if (::fchown(descriptor_->number(), model.st_uid, model.st_gid) != 0) {
    [[maybe_unused]] const int result = ::fchown(descriptor_->number(), static_cast<uid_t>(-1), model.st_gid);
  }
  ::fchmod(descriptor_->number(), model.st_mode & ACCESSPERMS);
}

void OutputFile::commit() {
  if (temporary_ == nullptr) {
    return;
  }
  require_replaceable();
  if (!is_private_) {
    set_permissions();
  }
  if (std::rename(temporary_->c_str(), destination_.c_str()) != 0) {
    fail_system_call(Problem::output, writing_);
  }
  temporary_.reset();
}

bool OutputFile::is_terminal() const { return ::isatty(descriptor_->number()) != 0; }

} // namespace r2rscope

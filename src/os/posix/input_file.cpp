#include "os/input_file.h"

#include "base/limits.h"
#include "os/posix/descriptor.h"
#include "os/sudden_end.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

std::vector<uint8_t> read_to_end(const Descriptor& source) {
  constexpr size_t step = size_t{1} << 16;
  std::vector<uint8_t> contents;
  for (size_t size = 0;;) {
    contents.resize(size + step);
    const ssize_t count = ::read(source.number(), contents.data() + size, step);
    if (count == 0) {
      contents.resize(size);
      return contents;
    }
    if (count < 0 && errno != EINTR) {
      fail_system_call(Problem::input, "cannot read");
    }
    size += static_cast<size_t>(std::max<ssize_t>(count, 0));
    if (size > limits::streamed_input) {
      fail(Problem::limit, "the stream is longer than the limit of ", limits::streamed_input >> 20, " MiB");
    }
  }
}

} // namespace

InputFile InputFile::open(const fs::path& path) {
  const int number = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (number < 0 && errno == EACCES) {
    fail(Problem::input, "cannot open: Permission denied; ask its owner for access, or run as a user who can read it");
  }
  const Descriptor source(number, Problem::input, "cannot open");
  struct stat status{};
  if (::fstat(source.number(), &status) != 0) {
    fail_system_call(Problem::input, "cannot read");
  }
  if (S_ISDIR(status.st_mode)) {
    fail(Problem::wrong_input, "is a folder; name a file in it, or use `info` to see which are ReadyToRun images");
  }
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    return {path, read_to_end(source)};
  }
  const auto size = static_cast<size_t>(status.st_size);
  const void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, source.number(), 0);
  if (address == MAP_FAILED) {
    fail_system_call(Problem::input, "cannot map");
  }
  InputFile file;
  file.path_ = path;
  file.bytes_ = Bytes({static_cast<const uint8_t*>(address), size}, "file");
  file.owner_ = std::make_shared<const FileMapping>(path.native(), file.bytes_);
  return file;
}

InputFile::InputFile(fs::path path, std::vector<uint8_t> contents) : path_(std::move(path)) {
  auto owned = std::make_shared<const std::vector<uint8_t>>(std::move(contents));
  bytes_ = Bytes(*owned, "file");
  owner_ = std::move(owned);
}

InputFile InputFile::part(fs::path path, Bytes bytes) const {
  InputFile file = *this;
  file.path_ = std::move(path);
  file.bytes_ = bytes.as("file");
  return file;
}

} // namespace r2rscope

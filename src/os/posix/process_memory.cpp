#include "os/process_memory.h"
#include "os/posix/descriptor.h"

#include <fcntl.h>

namespace r2rscope {

ProcessMemory::ProcessMemory(int process, Access access)
    : file_(std::make_shared<const Descriptor>(
          ::open(concat("/proc/", process, "/mem").c_str(), (access == Access::read ? O_RDONLY : O_RDWR) | O_CLOEXEC),
          Problem::input, "cannot read the program's memory")) {}

std::vector<uint8_t> ProcessMemory::read_some(uint64_t address, size_t size) const {
  std::vector<uint8_t> bytes(size);
  const ssize_t count = ::pread(file_->number(), bytes.data(), size, static_cast<off_t>(address));
  bytes.resize(count > 0 ? static_cast<size_t>(count) : 0);
  return bytes;
}

std::vector<uint8_t> ProcessMemory::read(uint64_t address, size_t size) const {
  std::vector<uint8_t> bytes = read_some(address, size);
  if (bytes.size() < size) {
    fail(Problem::damaged, "the program has no memory at ", Hex{address + bytes.size()});
  }
  return bytes;
}

void ProcessMemory::write(uint64_t address, std::string_view bytes) const {
  if (::pwrite(file_->number(), bytes.data(), bytes.size(), static_cast<off_t>(address)) != std::ssize(bytes)) {
    fail_system_call(Problem::input, "cannot write the program's memory");
  }
}

} // namespace r2rscope

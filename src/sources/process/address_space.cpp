#include "sources/process/address_space.h"

#include "formats/nettrace/nettrace.h"
#include "os/files.h"
#include <algorithm>

namespace r2rscope {
namespace {

constexpr size_t longest_text = 4096;

} // namespace

std::vector<uint8_t> AddressSpace::read(uint64_t address, size_t size) const {
  std::vector<uint8_t> bytes = read_some(address, size);
  if (bytes.size() < size) {
    fail(Problem::damaged, "there is no memory at ", Hex{address + bytes.size()});
  }
  return bytes;
}

std::vector<uint64_t> AddressSpace::read_pointers(uint64_t address, size_t count) const {
  const std::vector<uint8_t> bytes = read(address, count * sizeof(uint64_t));
  std::vector<uint64_t> pointers(count);
  for (size_t index = 0; index < count; ++index) {
    pointers[index] = Bytes(bytes).element<uint64_t>(index);
  }
  return pointers;
}

std::string AddressSpace::read_utf8(uint64_t address) const {
  return std::string(Bytes(read_some(address, longest_text)).c_string());
}

std::string AddressSpace::read_utf16(uint64_t address) const {
  std::vector<uint8_t> bytes = read_some(address, longest_text * sizeof(char16_t));
  bytes.resize(bytes.size() + (2 * sizeof(char16_t)));
  ByteReader reader{Bytes(bytes)};
  return read_trace_string(reader);
}

std::vector<ProcessMapping> mappings_of_library(const AddressSpace& process, std::string_view library) {
  std::vector<ProcessMapping> mappings = process.mappings();
  if (mappings.empty()) {
    return mappings;
  }
  // The kernel adds to the name of a file that was deleted.
  const auto found = std::ranges::find_if(mappings, [name = concat('/', library)](const ProcessMapping& each) {
    return each.path.find(name) != std::string::npos;
  });
  const std::string path = (found != mappings.end() ? *found : mappings.front()).path;
  std::erase_if(mappings, [&](const ProcessMapping& each) { return each.path != path; });
  return mappings;
}

std::filesystem::path find_mapped_file(const std::filesystem::path& root, std::string_view mapped_path) {
  if (!mapped_path.starts_with('/')) {
    return {};
  }
  const std::filesystem::path path =
      (root.empty() ? "/" : root) / std::filesystem::path(mapped_path).lexically_normal().relative_path();
  return is_plain_file(path) && size_of_file(path) > 0 ? path : std::filesystem::path();
}

void require_sound(bool holds, std::string_view otherwise) {
  if (!holds) {
    fail(Problem::damaged, otherwise);
  }
}

} // namespace r2rscope

// The memory of a process, whether it still runs or was dumped. All of it is untrusted.
#pragma once

#include "base/bytes.h"
#include "base/interface.h"

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace r2rscope {

/// The part of a file that one mapping holds.
struct FilePages {
  uint64_t offset = 0;
  uint64_t size = 0;

  friend auto operator<=>(const FilePages&, const FilePages&) = default;
};

struct ProcessMapping {
  uint64_t start = 0;
  FilePages pages;
  std::string path;
  /// Cores do not say.
  bool may_be_executable = true;
  bool is_shared = false;

  bool contains(uint64_t address) const { return address - start < pages.size; }
};

/// Gives as much of a range as can be read.
using MemoryReader = std::function<std::vector<uint8_t>(uint64_t address, size_t size)>;

class AddressSpace : public Interface {
public:
  /// As much of the range as can be read.
  virtual std::vector<uint8_t> read_some(uint64_t address, size_t size) const = 0;
  /// Those of files, by address.
  virtual std::vector<ProcessMapping> mappings() const = 0;
  /// Where a file that the process names can be read from here. Empty if nowhere.
  virtual std::filesystem::path find_file(std::string_view mapped_path) const = 0;

  /// Throws unless all of it can be read.
  std::vector<uint8_t> read(uint64_t address, size_t size) const;
  template <class Value> Value read(uint64_t address) const {
    return Bytes(read(address, sizeof(Value))).read<Value>(0);
  }
  uint64_t pointer(uint64_t address) const { return read<uint64_t>(address); }
  std::vector<uint64_t> read_pointers(uint64_t address, size_t count) const;
  /// Up to a NUL, or as far as a name or a path can be long. Neither is escaped.
  std::string read_utf8(uint64_t address) const;
  std::string read_utf16(uint64_t address) const;
};

/// Those of one of the runtime's libraries, or else of the program, in which a single-file app has them all.
std::vector<ProcessMapping> mappings_of_library(const AddressSpace& process, std::string_view library);

/// Where to read a file that a process mapped, if its root folder is now at `root`. Empty unless that is a regular
/// file with contents: opening anything else could block, or have effects.
std::filesystem::path find_mapped_file(const std::filesystem::path& root, std::string_view mapped_path);

/// Throws an Error that says so unless what was read `holds`.
void require_sound(bool holds, std::string_view otherwise);

} // namespace r2rscope

// A core file of Linux, as the kernel, gcore and the runtime's createdump write it.
#pragma once

#include "formats/elf/elf_file.h"
#include "os/input_file.h"
#include "sources/process/address_space.h"

#include <map>

namespace r2rscope {

/// Not shared between threads.
class CoreDump final : public AddressSpace {
public:
  /// `root` is where the process's root folder can be read, or empty. Throws if the file is no core.
  explicit CoreDump(InputFile file, std::filesystem::path root = {});

  bool is_cut_short() const { return ElfFile(file_.bytes()).expected_size() > file_.bytes().size(); }

  /// What the dump left out of a program, a library or an assembly comes from that file.
  std::vector<uint8_t> read_some(uint64_t address, size_t size) const override;
  std::vector<ProcessMapping> mappings() const override { return mappings_; }
  std::filesystem::path find_file(std::string_view mapped_path) const override {
    return find_mapped_file(root_, mapped_path);
  }

private:
  /// From the address to the end of the segment or the mapping that holds it.
  Bytes bytes_at(uint64_t address) const;
  Bytes code_file(const std::string& mapped_path) const;

  InputFile file_;
  std::filesystem::path root_;
  /// Those that have contents, by address.
  std::vector<ElfFile::Segment> segments_;
  std::vector<ProcessMapping> mappings_;
  mutable std::map<std::string, InputFile> mapped_files_;
};

} // namespace r2rscope

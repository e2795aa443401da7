// Names for addresses in the files that a process mapped.
#pragma once

#include "sources/process/collected_body.h"
#include "sources/process/identity_printer.h"

namespace r2rscope {

/// Not shared between threads.
class MappedNames {
public:
  /// The arguments must outlive it.
  MappedNames(const AddressSpace& process, const ModuleFiles& modules);

  /// A static field's data in an assembly, a library's export, or else the file and an offset.
  std::optional<Referent> name(uint64_t address);

private:
  struct Library {
    uint64_t base = 0;
    std::map<uint64_t, std::string> exports;
  };

  std::string field_at(const std::filesystem::path& file, uint64_t offset);
  const Library& library(const std::string& path);

  const AddressSpace& process_;
  const ModuleFiles& modules_;
  IdentityPrinter printer_;
  std::vector<ProcessMapping> mappings_;
  std::map<std::string, Library> libraries_;
};

} // namespace r2rscope

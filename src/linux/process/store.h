#pragma once

// Companions, kept between runs in the layout of perf's build-id cache:
//
//     r2rscope/NAME/ID/elf        the companion
//     r2rscope/NAME/ID/NAME.il    what its lines refer to where there is no PDB
//     r2rscope/NAME/ID/made-from  what it depends on besides the image
//     .build-id/I/D               a link to that folder, by which perf finds it

#include "export/companion.h"

#include <filesystem>
#include <functional>
#include <string_view>

namespace r2rscope {

struct StoredCompanion {
  std::filesystem::path path;
  BuildId id{};
  bool was_current = false;
};

class CompanionStore {
public:
  /// A profiler reads no variables, which are a quarter of the work. A debugger's companion serves both.
  enum class Reader : uint8_t { profiler, debugger };

  /// ~/.debug, which is also perf's default.
  static std::filesystem::path default_folder();

  /// `jobs` of 0 means one for each processor.
  CompanionStore(const std::filesystem::path& folder, Reader reader, unsigned jobs);

  /// Exports it unless it is there and current. That of a capture is always made again, and only its owner may read it.
  /// Several threads and processes may share a store.
  StoredCompanion get(const CodeSource& image, Diagnostics& diagnostics, const ProcessPlacement& placement = {}) const;
  /// Keeps an ELF file that only its owner may read, for perf to find by its id.
  void put_private(std::string_view name, const BuildId& id, const std::function<void(Output&)>& write) const;
  /// Keeps some other file, and returns its path.
  std::filesystem::path put(std::string_view name, std::string_view contents) const;
  unsigned jobs() const { return jobs_; }

private:
  void link_id(const BuildId& id, const std::filesystem::path& relative) const;
  void export_to(const std::filesystem::path& folder, const CodeSource& image, const ProcessPlacement& placement,
                 Diagnostics& diagnostics) const;

  std::filesystem::path folder_;
  Reader reader_;
  unsigned jobs_;
};

/// The file of the running program.
std::filesystem::path own_program();

} // namespace r2rscope

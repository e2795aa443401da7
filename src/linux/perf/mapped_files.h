#pragma once

// The files that a recording maps for execution, and what became of each.

#include "base/progress.h"
#include "formats/elf/elf_file.h"
#include "linux/perf/recording.h"
#include "linux/process/store.h"

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace r2rscope::perf {

/// What perf is to be told of an image.
struct NamedImage {
  std::string path;
  StoredCompanion companion;
  /// Addresses are RVAs, and offsets are in the companion.
  struct Part {
    uint64_t address = 0;
    FilePages pages;
    uint32_t protection = 0;
  };
  std::vector<Part> parts;
  /// From the image's base to the start of the mapping that holds its code.
  uint64_t mapping_address = 0;
  bool has_unwind_tables = true;
  /// By address.
  std::vector<ElfFile::Symbol> symbols;

  bool has_symbol_at(uint64_t rva) const;
};

struct MappedFile {
  enum class Verdict : uint8_t { native, images, missing, changed, unreadable };

  Verdict verdict = Verdict::native;
  std::set<FilePages> executable;
  /// On the recording's clock; 0 if that was before it began.
  uint64_t first_mapped = UINT64_MAX;
  bool has_build_id = false;
  ImageFile contents;
  /// By the pages of their code.
  std::map<FilePages, NamedImage> images;
};

class MappedFiles {
public:
  void add(const Mapping& mapping, uint64_t time);
  /// Of any record. The earliest stands for that of the mappings which the process already had.
  void note_time(uint64_t time);
  /// Opens the files, and exports what the store lacks. `root` may be empty.
  void resolve(const Recording& recording, const std::filesystem::path& root, const CompanionStore& store,
               const Progress& progress, Diagnostics& diagnostics);

  /// Null if it is never mapped for execution.
  const MappedFile* find(const Mapping& mapping) const;
  std::vector<const NamedImage*> images() const;
  /// Of the assemblies, once they are resolved.
  std::vector<std::filesystem::path> folders() const { return {folders_.begin(), folders_.end()}; }

private:
  std::map<std::pair<std::string, FileIdentity>, MappedFile> files_;
  std::set<std::filesystem::path> folders_;
  uint64_t first_time_ = 0;
};

} // namespace r2rscope::perf

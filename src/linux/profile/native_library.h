#pragma once

// The functions of a native library or program. Those of a stripped one are still told apart, by its unwind tables.

#include "formats/capture/captured_profile.h"
#include "formats/dwarf/eh_frame.h"
#include "formats/elf/elf_file.h"
#include "linux/profile/unwind_rule.h"
#include "os/input_file.h"

#include <set>
#include <string>

namespace r2rscope {

struct NativeCode {
  /// Such as `memcpy`, or `libcoreclr.so+0x1a2b30` for a function that has no symbol.
  std::string function;
  SymbolKind kind = SymbolKind::native;
  UnwindRule rule;
};

class NativeLibrary {
public:
  /// Debug files are looked for beside it, and by its build id under `root`. Throws for damage.
  NativeLibrary(InputFile file, const std::filesystem::path& root);

  NativeCode at(uint64_t file_offset) const;

private:
  void read_symbols(const std::filesystem::path& root);
  std::set<uint64_t> users_of(const std::set<uint64_t>& targets, char opcode, size_t distance_at) const;
  void find_collector();
  const ElfFile::Function* symbol_at(uint64_t address) const;

  InputFile file_;
  InputFile debug_file_;
  ElfFile elf_;
  std::vector<ElfFile::Segment> segments_;
  dwarf::EhFrame frames_;
  std::string name_;
  SymbolKind kind_ = SymbolKind::native;
  /// By address.
  std::vector<ElfFile::Function> symbols_;
  /// The starts of the functions under which the runtime collects garbage.
  std::set<uint64_t> collector_;
};

} // namespace r2rscope

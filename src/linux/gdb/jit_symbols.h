#pragma once

// The companions through which gdb knows a process's JIT code. Each has the bodies that were new when it was made.

#include "export/code_runs.h"
#include "linux/gdb/source_lines.h"
#include "linux/jit/temporary_folder.h"
#include "linux/process/collected_code.h"

#include <filesystem>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

namespace r2rscope {

struct SymbolFileChanges {
  /// Their addresses were used again.
  std::vector<std::filesystem::path> removed;
  /// Empty if there is none.
  std::filesystem::path added;
};

class JitSymbols {
public:
  /// Throws unless the process publishes its layout, as .NET 10 and later do. It must outlive this.
  explicit JitSymbols(const AddressSpace& process) : collector_(process) {}

  CodeCollector& collector() { return collector_; }

  /// Exports those that no companion has yet.
  SymbolFileChanges add(CollectedBodies bodies, Diagnostics& diagnostics);
  /// What a breakpoint could name in a body: its method and inlinees without their parameters, and their source files.
  std::vector<std::string> names_in(const CollectedBody& body);
  /// The last line of the method that a breakpoint at this line is meant for. None if no PDB has the file.
  std::optional<uint32_t> method_end(const std::string& path, uint32_t line);

private:
  struct Companion {
    std::filesystem::path path;
    std::vector<const CollectedBody*> bodies;
    std::vector<CodeRun> runs;

    bool overlaps(const CollectedBody& body) const;
  };

  std::vector<std::filesystem::path> remove_overlapping(std::vector<const CollectedBody*>& wanted);
  Companion export_bodies(std::vector<const CollectedBody*> bodies, Diagnostics& diagnostics);

  CodeCollector collector_;
  TemporaryFolder folder_;
  std::vector<Companion> companions_;
  std::unordered_set<const CollectedBody*> exported_;
  std::map<std::string, MethodEnds> method_ends_;
  size_t files_ = 0;
};

} // namespace r2rscope

#pragma once

// Where a capture's code goes in its companion. Bodies lie in several heaps, with images between those, so each run of
// neighbours becomes a section.

#include "base/output.h"
#include "model/code_source.h"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace r2rscope {

/// What a process's address space asks of a companion.
struct ProcessPlacement {
  /// Unwind tables give their code by 32-bit distances.
  static constexpr uint64_t reach_of_tables = INT32_MAX;

  /// For perf, which reads unwind tables only through a mapping: a free page below the code. Bodies that the tables
  /// cannot reach from there are left out.
  std::optional<uint64_t> tables;
  /// The sorted addresses of bodies that other companions have. gdb ignores a section that overlaps another.
  std::span<const uint64_t> other_bodies;
};

struct CodeRun {
  uint64_t address = 0;
  uint64_t size = 0;
  /// In the companion.
  uint64_t offset = 0;

  uint64_t end() const { return address + size; }
};

class CodeRuns {
public:
  /// The capture must outlive it.
  CodeRuns(const CodeSource& capture, const ProcessPlacement& placement);

  /// By address.
  const std::vector<CodeRun>& all() const { return runs_; }
  /// False for a body that is left out, as one is whose address a later one took.
  bool holds(Rva rva) const { return find(rva) != nullptr; }
  /// These two throw unless it `holds` the code.
  uint64_t address_of(Rva rva) const;
  uint32_t index_of(Rva rva) const { return require(rva).run; }

  void write_code(Output& out) const;

private:
  struct Body {
    Rva rva{};
    uint64_t address = 0;
    Bytes code;
    uint32_t run = 0;
  };

  void choose_bodies(const CodeSource& capture, std::optional<uint64_t> tables);
  const Body* find(Rva rva) const;
  const Body& require(Rva rva) const;

  /// By address, which is also the order of their RVAs.
  std::vector<Body> bodies_;
  std::vector<CodeRun> runs_;
};

} // namespace r2rscope

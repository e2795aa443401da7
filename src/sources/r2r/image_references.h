#pragma once

#include "base/diagnostics.h"
#include "model/method_reader.h"
#include "sources/r2r/image.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace r2rscope {

/// Names the addresses that code refers to. Not shared between threads.
class Symbols {
public:
  explicit Symbols(const Image& image) : image_(image), methods_(image) {}

  /// Of an import cell, a method, a thunk or a static field's data; empty if it is none of these.
  /// Nothing marks a thunk, so an address is taken for one only if it `may_be_code`. Lasts as long as this object.
  std::string_view name(Rva rva, bool may_be_code, Diagnostics& diagnostics);
  /// None if the code at the address is not a thunk.
  std::optional<CellIndex> cell_behind_thunk(Rva thunk);
  /// Whether this is the cell or the thunk of a helper whose calls are not safepoints.
  bool never_collects(Rva rva);
  /// Whether an instruction is a call during which the collector can run.
  bool may_collect(const Disassembler& code, const Instruction& instruction) {
    return code.form(instruction).flow == Flow::call &&
           (instruction.use == TargetUse::none || !never_collects(instruction.target));
  }

private:
  struct Thunk {
    std::optional<CellIndex> cell;
    std::string name;
  };

  std::string method_name(uint32_t function, Rva rva);
  std::string field_name(Rva rva) const;
  std::optional<uint32_t> helper_in(CellIndex cell) const;

  const Image& image_;
  MethodReader methods_;
  std::unique_ptr<Disassembler> disassembler_;
  std::unordered_map<Rva, std::string> names_;
  std::unordered_map<Rva, Thunk> thunks_;
  std::unordered_map<Rva, bool> never_collects_;
};

} // namespace r2rscope

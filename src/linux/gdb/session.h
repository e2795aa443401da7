#pragma once

// What the gdb script asks about one process. The script is its only link to gdb.

#include "formats/dwarf/frames.h"
#include "linux/gdb/jit_frames.h"
#include "linux/gdb/jit_symbols.h"
#include "linux/process/process_images.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// The text of gdb/r2rscope_gdb.py.
std::string_view gdb_script();

struct Debugger {
  MemoryReader read_memory;
  /// In the frame that is being unwound. None if its value is not known.
  std::function<std::optional<uint64_t>(std::string_view name)> read_register;
  /// What a command prints; empty if it fails.
  std::function<std::string(std::string_view command)> run;
};

struct CallerFrame {
  /// These two identify the frame that was unwound.
  uint64_t frame_address = 0;
  uint64_t function = 0;
  /// The caller's, by name. Those left out are not known.
  std::map<std::string_view, uint64_t> registers;
};

/// A process or a core as gdb has it: remote ones too, and without the bytes of gdb's breakpoints.
class DebuggedProcess final : public AddressSpace {
public:
  DebuggedProcess(const Debugger& debugger, std::filesystem::path root) : debugger_(debugger), root_(std::move(root)) {}

  std::vector<uint8_t> read_some(uint64_t address, size_t size) const override {
    return debugger_.read_memory(address, size);
  }
  std::vector<ProcessMapping> mappings() const override { return parse_mappings(debugger_.run("info proc mappings")); }
  std::filesystem::path find_file(std::string_view mapped_path) const override {
    return find_mapped_file(root_, mapped_path);
  }

private:
  const Debugger& debugger_;
  std::filesystem::path root_;
};

class GdbSession {
public:
  /// `root` is where the process's root folder can be read.
  GdbSession(Debugger debugger, const std::filesystem::path& root);

  /// The images that have been loaded since the last call.
  std::vector<LoadedImage> refresh(Diagnostics& diagnostics);
  /// Starts and ends of the code that has appeared since the last call and cannot take a software breakpoint, as JIT
  /// code cannot under W^X. As of the last refresh.
  std::vector<std::pair<uint64_t, uint64_t>> take_unwritable_code() { return std::exchange(unwritable_, {}); }
  /// Gives companions to all the JIT's bodies that have none. Before .NET 10, these four find nothing.
  SymbolFileChanges add_bodies(Diagnostics& diagnostics);
  SymbolFileChanges add_body(uint64_t address, Diagnostics& diagnostics);
  /// What a breakpoint could name in the body that starts at an address; empty if none does.
  std::vector<std::string> names_at(uint64_t address);
  std::optional<uint32_t> method_end(const std::string& path, uint32_t line);

  /// None if the frame is gdb's to unwind.
  std::optional<CallerFrame> unwind(uint64_t address, bool is_innermost);

private:
  /// Null until the runtime has started, and for good if it does not publish its layout.
  JitSymbols* jit();
  std::optional<JitFrame> find_frame(uint64_t address);
  void note_unwritable(uint64_t start, uint64_t end);
  bool is_known_to_gdb(uint64_t address);
  std::optional<CallerFrame> apply(const dwarf::FrameRow& rules, uint64_t function) const;

  Debugger debugger_;
  DebuggedProcess process_;
  ProcessImages images_;
  std::optional<JitSymbols> jit_;
  bool has_told_gaps_ = false;
  /// Has no architecture until an image is found.
  Target target_;
  /// The ends of the sections that gdb has a file for, by their starts.
  std::optional<std::map<uint64_t, uint64_t>> sections_;
  std::vector<std::pair<uint64_t, uint64_t>> unwritable_;
  /// Likewise, of all that has been found unwritable. None overlap, which gdb would refuse.
  std::map<uint64_t, uint64_t> known_unwritable_;
};

} // namespace r2rscope

#pragma once

// What the gdb script asks about one process. The script is its only link to gdb.

#include "formats/dwarf/frames.h"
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

class GdbSession {
public:
  GdbSession(Debugger debugger, ProcessImages images) : debugger_(std::move(debugger)), images_(std::move(images)) {}

  /// The images that have been loaded since the last call.
  std::vector<LoadedImage> refresh(Diagnostics& diagnostics);
  /// Starts and ends of the code that has appeared since the last call and cannot take a software breakpoint, as JIT
  /// code cannot under W^X. As of the last refresh.
  std::vector<std::pair<uint64_t, uint64_t>> take_unwritable_code() { return std::exchange(unwritable_, {}); }
  /// None if the frame is gdb's to unwind.
  std::optional<CallerFrame> unwind(uint64_t address, bool is_innermost);

private:
  void note_unwritable(uint64_t start, uint64_t end);
  bool is_known_to_gdb(uint64_t address);
  std::optional<CallerFrame> apply(const dwarf::FrameRow& rules, uint64_t function) const;

  Debugger debugger_;
  ProcessImages images_;
  /// Has no architecture until an image is found.
  Target target_;
  /// The ends of the sections that gdb has a file for, by their starts.
  std::optional<std::map<uint64_t, uint64_t>> sections_;
  std::vector<std::pair<uint64_t, uint64_t>> unwritable_;
  /// Likewise, of all that has been found unwritable. None overlap, which gdb would refuse.
  std::map<uint64_t, uint64_t> known_unwritable_;
};

} // namespace r2rscope

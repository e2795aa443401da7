#pragma once

// A stretch's inlined calls as entries. They follow `frames_at`, so that native tools agree with `symbolize`.

#include "base/key_index.h"
#include "export/lines.h"

#include <map>
#include <tuple>
#include <vector>

namespace r2rscope {

/// Not shared between threads.
class InlinedCalls {
public:
  explicit InlinedCalls(const ExportContext& context) : context_(context) {}

  void start_unit(dwarf::Unit& unit);

  /// Adds entries below `function`, and gives `lines` those of the innermost frames. The stretch must have the
  /// positions and inlines of `body`.
  void describe(const Stretch& stretch, const MethodBody& body, dwarf::Die function, Lines& lines);

private:
  struct Call {
    dwarf::Die entry{};
    std::vector<dwarf::Range> code;
  };

  void find_boundaries(const Stretch& stretch, const MethodBody& body);
  dwarf::Die origin_of(std::string_view name);
  Call& call_of(dwarf::Die caller, dwarf::Die origin, LinePlace place);

  const ExportContext& context_;
  dwarf::Unit* unit_ = nullptr;
  /// The unit's entry for each inlinee, by name.
  KeyIndex origins_;
  Name name_;

  /// Of the stretch: the offsets at which the frames can change, and its end.
  std::vector<uint32_t> boundaries_;
  std::map<std::tuple<dwarf::Die, dwarf::Die, LinePlace>, Call> calls_;
};

} // namespace r2rscope

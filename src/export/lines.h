#pragma once

// One unit's line table, with a sequence for each stretch.

#include "export/context.h"
#include "formats/dwarf/unit.h"
#include "model/code_map.h"

#include <compare>
#include <cstdint>

namespace r2rscope {

/// In a source file or the IL listing. The file is 0 if there is no line.
struct LinePlace {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;

  friend auto operator<=>(const LinePlace&, const LinePlace&) = default;
};

/// Not shared between threads.
class Lines {
public:
  explicit Lines(const ExportContext& context) : context_(context) {}

  void start_unit(dwarf::Unit& unit);

  /// Also tells `function` where it is declared.
  void begin(const Stretch& stretch, dwarf::Die function);
  /// Of a position of the stretch's own method.
  LinePlace place_of(const CodePosition& position) { return place_of(&position.point, listed_, position.nearest_il); }
  LinePlace place_of(const InlinedFrame& frame);
  /// Holds from an offset in the stretch up to the next one. `il` is as a CodePosition has it.
  void add(uint32_t offset, int32_t il, LinePlace place);
  void end();

private:
  LinePlace place_of(const SequencePoint* point, const IlListing::Part& listed, int32_t il);

  const ExportContext& context_;

  // Of the open unit.
  dwarf::Unit* unit_ = nullptr;
  const Document* last_document_ = nullptr;
  uint32_t last_file_ = 0;
  uint32_t listing_file_ = 0;

  // Of the open stretch.
  RvaRange code_;
  dwarf::Die function_{};
  IlListing::Part listed_;
  const dwarf::LineRow* previous_ = nullptr;
  bool in_prolog_ = true;
};

} // namespace r2rscope

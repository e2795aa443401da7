#pragma once

#include "analysis/listing/listing.h"
#include "base/diagnostics.h"
#include "model/code_source.h"
#include "model/il_printer.h"
#include "model/method_body.h"
#include "model/source_files.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

/// A line of a source file: escaped, with spaces for tabs, and cut if it is long.
void print_source_text(Text& out, std::string_view line);

/// The annotations that come from IL and from a PDB. The IL offsets of a method's bounds cut its IL into pieces, and
/// each piece is shown once, where code for it first appears.
class SourceNotes {
public:
  SourceNotes(const CodeSource& image, const ListingOptions& options, Listing& listing)
      : image_(image), options_(options), listing_(listing), printer_(image.modules()), files_(options.source_map) {}

  /// Notes what stands before the code. The arguments must last until `finish`.
  void start(const MethodBody& body, Diagnostics& diagnostics);
  /// Positions are then the method's inline bounds, and not its plain ones.
  bool shows_chains() const {
    return options_.needs_bounds() && options_.offsets == OffsetStyle::jit && !body_->inline_bounds.empty();
  }
  /// The mark for an IL offset, and its source text and IL.
  void note_position(const InlineBound& position);
  /// Notes the pieces that no instruction stood for.
  void finish();

private:
  struct Piece {
    uint32_t start = 0;
    bool is_shown = false;
  };

  void note_origin();
  void read_il();
  void note_locals(const IlBody& il);
  void show_piece(size_t index);
  void note_mark(const InlineBound& position);
  void show_statement(uint32_t il, bool repeats_text);
  void note_text(const MethodSource& source, const SequencePoint& point);
  void note_il(const IlInstruction& instruction);

  const CodeSource& image_;
  const ListingOptions& options_;
  Listing& listing_;
  IlPrinter printer_;
  SourceFiles files_;
  TypeStore types_;

  // Of the method in hand.
  const MethodBody* body_ = nullptr;
  Diagnostics* diagnostics_ = nullptr;
  Diagnostics problems_;
  std::vector<IlInstruction> il_;
  /// By IL offset. Empty if neither IL nor text is wanted.
  std::vector<Piece> pieces_;
  SequencePoint last_text_;
};

} // namespace r2rscope

#pragma once

// A method's listing, reduced to what two builds can be compared by: no addresses, cell numbers, padding or
// renumbered names.

#include "diff/moving_constants.h"
#include "diff/plain_code.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace r2rscope {

/// What takes part in a comparison, besides instructions, exception regions and the data that the code refers to.
struct CompareOptions {
  bool debug_info = false;
  bool gc = false;
  bool unwind = false;
  /// Not `natural`, since both sides must be in one notation.
  OffsetStyle offsets = OffsetStyle::il;
  Syntax syntax = Syntax::intel;
  bool has_captures = false;
  /// One side names its calls as the JIT does and the other as we do, so only types and method names are compared.
  bool mixes_notations = false;
  /// Also decode the GC and debug info that is not compared, to measure it.
  bool measures_tables = false;
};

struct ComparableLine {
  /// What stands in `variable`.
  enum class Variable : uint8_t {
    nothing,
    name,
    code_label,
    data_label,
    /// An address with no name.
    address,
    /// The whole line, which is an entry of a jump table. `label` is its target.
    table_entry,
    /// A funclet's size, which counts its padding.
    size,
    /// One of the moving constants.
    constant,
  };

  /// Into the listing's lines.
  uint32_t index = 0;
  /// The number of the label that the line defines or refers to.
  uint32_t label = 0;
  /// Of its text, without the label's number and the ordinals of generated names.
  uint64_t wording = 0;
  /// Of its bytes; only its size if they hold an address or a distance, and 0 for a note.
  uint64_t encoding = 0;
  /// The hash of the exact name of the lambda or local function that it refers to, or 0.
  uint64_t lambda = 0;
  /// The part of the listing's text that may differ between builds of the same code.
  TextSpan span;
  Variable variable = Variable::nothing;
};

/// Not shared between threads.
class ComparableCode {
public:
  ComparableCode(const Image& image, const CompareOptions& options);

  /// Null or false, with a diagnostic, if the method cannot be listed. All results last until the next call of either.
  const CodeDigest* digest(const Method& method, Diagnostics& diagnostics);
  bool read(const Method& method, Diagnostics& diagnostics);

  /// After `digest` it may have no lines.
  const Listing& listing() const { return *listing_; }
  const MethodBody& body() const { return lister_.body(); }
  const std::vector<ComparableLine>& lines() const { return lines_; }
  const MovingConstants& constants() const { return constants_; }

private:
  bool read_lines(bool words_instructions);
  void add_instruction(const Line& line, const InstructionForm& form, bool is_worded, ComparableLine& added);
  void read_target(const Line& line, const InstructionForm& form, ComparableLine& added);
  void add_data(const Line& line, ComparableLine& added);
  void add_note(const Line& line, ComparableLine& added);
  void substitute_constants();
  void forget_delegate_cache_offsets();
  uint64_t hash_around(TextSpan whole, TextSpan hole, uint64_t seed) const;
  uint32_t label_at(Rva rva);

  const Image& image_;
  Lister lister_;
  ComparableNames names_;
  /// None where the comparison takes in more than it reads.
  std::optional<PlainCodeDigester> plain_;
  Text scratch_;

  // Of the method in hand.
  const Listing* listing_ = nullptr;
  std::vector<ComparableLine> lines_;
  MovingConstants constants_;
  CodeDigest digest_;
  bool uses_delegate_cache_ = false;
  /// Only made for a method with a jump table.
  std::vector<std::pair<Rva, uint32_t>> labels_;
};

} // namespace r2rscope

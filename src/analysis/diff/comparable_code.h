#pragma once

// A method's listing, reduced to what two builds can be compared by: no addresses, cell numbers, padding or
// renumbered names.

#include "analysis/diff/comparable_il.h"
#include "analysis/diff/moving_constants.h"
#include "analysis/diff/plain_code.h"

#include <cstdint>
#include <optional>
#include <unordered_map>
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
  /// Also measure the GC and debug info. That alone never changes what differs.
  bool measures_tables = false;
};

/// Not shared between threads.
class ComparableCode {
public:
  ComparableCode(const CodeSource& image, const CompareOptions& options);

  /// Null or false, with a diagnostic, if the method cannot be listed. All results last until the next call of either.
  const CodeDigest* digest(const Method& method, Diagnostics& diagnostics);
  bool read(const Method& method, Diagnostics& diagnostics);
  /// Both at once, for the IL of a MethodDef.
  const CodeDigest* read_il(const Method& method, Diagnostics& diagnostics);

  /// After `digest` it may have no lines.
  const Listing& listing() const { return *listing_; }
  /// Of native code.
  uint32_t prolog_size() const { return prolog_is_in_gc_info_ ? lister_.body().gc.prolog_size : listing_->prolog_size; }
  const std::vector<ComparableLine>& lines() const { return lines_; }
  const MovingConstants& constants() const { return constants_; }

private:
  const CodeDigest* digest_lines();
  bool read_lines(bool words_instructions);
  void add_instruction(const Line& line, const InstructionForm& form, bool is_worded, ComparableLine& added);
  void read_target(const Line& line, const InstructionForm& form, ComparableLine& added);
  Callee callee_of(const Line& line);
  void set_callee_apart(const Line& line, bool is_identified, ComparableLine& added);
  void add_data(const Line& line, ComparableLine& added);
  void add_note(const Line& line, ComparableLine& added);
  void substitute_constants();
  void forget_delegate_cache_offsets();
  uint64_t hash_around(TextSpan whole, TextSpan hole, uint64_t seed) const;
  uint32_t label_at(Rva rva);

  const CodeSource& image_;
  /// Both sides are captures.
  bool compares_captures_;
  /// As on x86, which has no unwind codes.
  bool prolog_is_in_gc_info_;
  Lister lister_;
  ComparableIl il_;
  ComparableNames names_;
  /// None where the comparison takes in more than it reads.
  std::optional<PlainCodeDigester> plain_;
  Text scratch_;
  /// By the hash of the exact name.
  std::unordered_map<uint64_t, Callee> known_callees_;

  // Of the method in hand.
  const Listing* listing_ = nullptr;
  std::vector<ComparableLine> lines_;
  MovingConstants constants_;
  CodeDigest digest_;
  std::vector<Callee> callees_;
  /// The instructions that refer to the cell of a delegate cache.
  std::vector<Rva> delegate_caches_;
  /// Only made for a method with a jump table.
  std::vector<std::pair<Rva, uint32_t>> labels_;
};

} // namespace r2rscope

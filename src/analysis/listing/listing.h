#pragma once

// A method's annotated code, as plain data.

#include "analysis/values/purpose.h"
#include "arch/disassembler.h"
#include "base/address_map.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/metadata/token.h"
#include "model/method.h"
#include "model/name.h"
#include "model/samples.h"
#include "model/source_files.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace r2rscope {

enum class OffsetStyle : uint8_t {
  /// `jit` for a capture, and `il` for an image.
  natural,
  /// `IL_000c`, in the method that was compiled.
  il,
  /// `INL02 @ 0x000[E-] <- INLRT @ 0x00C[E-]`
  jit,
};

struct ListingOptions {
  DisassemblerOptions disassembler;
  /// Prolog, Epilog and IL offsets.
  bool positions = true;
  OffsetStyle offsets = OffsetStyle::natural;
  /// What was inlined. It goes with positions in the JIT's style.
  bool inlinees = true;
  bool unwind = true;
  bool gc = true;
  bool variables = true;
  /// What following the values tells: fields, elements, the targets of calls, and checks.
  bool fields = false;
  /// Try blocks and handlers.
  bool regions = true;
  /// Otherwise targets within the method are addresses.
  bool labels = true;
  /// Otherwise targets outside the method are addresses.
  bool names = true;
  /// The jump tables and constants that the code refers to.
  bool data = true;
  /// The stored bytes of the code and of each table.
  bool raw = false;
  /// The files and lines that a PDB gives.
  bool lines = true;
  bool il = false;
  /// The text of those lines.
  bool source = false;
  std::vector<SourceMapping> source_map;
  NameDetail name_detail = NameDetail::none;

  bool needs_bounds() const { return positions || il || source; }
};

enum class LineKind : uint8_t {
  instruction,
  /// Bytes among the instructions that are not one.
  inline_data,
  /// Bytes outside the method that it refers to.
  data,
  label,
  /// The start of a funclet or of cold code.
  function,
  unwind,
  position,
  gc,
  region,
  variables,
  /// What the method was made from: its files, its locals, or why it has no IL.
  origin,
  il,
  source,
  inlinee,
  /// What the code allocates, checks and calls, or the types of its locals.
  summary,
  raw,
};

std::string_view line_kind_name(LineKind kind);

/// What stands for a line's target, or what kind of label the line is.
enum class Mention : uint8_t { none, name, code_label, data_label, address };

/// What a line of LineKind::origin is about, as its `number`.
enum class OriginTopic : uint8_t { source, file, il };

struct TypeField;

struct Line {
  LineKind kind = LineKind::instruction;
  uint8_t size = 0;
  /// Also of the word that starts a function's line, and of all before an IL instruction's operand.
  uint8_t mnemonic_size = 0;
  bool has_target = false;
  Rva rva{};
  const uint8_t* bytes = nullptr;
  /// The one that it reads, writes or takes the address of. It lasts as long as the lister.
  const TypeField* field = nullptr;
  TextSpan text;
  TextSpan comment;
  /// What the target is, if it lies outside the method and has a name. Part of the text or of the comment.
  TextSpan name;
  Rva target{};
  /// Of the label that it is or mentions, or the offset of its IL instruction.
  uint32_t number = 0;
  Mention mention = Mention::none;
  /// Of a label or an address, which stands where the form has a place for it, or else first in the comment.
  uint8_t mention_size = 0;
  /// Of the offset that starts a line of IL.
  uint8_t prefix_size = 0;
  /// Its IL instruction's operand is a method.
  bool names_method = false;
  /// Its IL instruction's operand is one label or a list of them.
  bool names_labels = false;

  Purpose purpose = Purpose::none;

  bool has_bytes() const { return kind <= LineKind::data; }
};

struct Listing {
  std::string_view name;
  /// The same, with the parts that the options ask for.
  const Name* declaration = nullptr;
  /// Empty unless the JIT compiled it.
  std::string_view tier;
  TierKind tier_kind = TierKind::precompiled;
  Token token{};
  Rva rva{};
  uint32_t size = 0;
  /// Up to the last instruction that the unwind info describes.
  uint32_t prolog_size = 0;
  /// Null unless a profile found it running.
  const BodySamples* samples = nullptr;
  /// None unless its values were followed.
  std::optional<Costs> costs;
  /// An annotation comes before the instruction that it applies to.
  std::vector<Line> lines;
  /// Holds every TextSpan of the lines. All of it is escaped.
  Text text;
  /// Of the names in its notes. Those of an instruction's target come with its Reference.
  Ordinals ordinals;

  void clear() {
    lines.clear();
    text.clear();
    ordinals.clear();
    costs.reset();
  }

  /// Appends a part of another text, which those ordinals belong to.
  void append_name(const Text& from, const Ordinals& of_text, TextSpan part) {
    ordinals.copy(of_text, part, text.size());
    text << from.view(part);
  }

  void append_name(const Name& whole) { append_name(whole.text, whole.ordinals, whole.text.since(0)); }

  uint64_t samples_of(const Line& line) const {
    const bool may_have = samples != nullptr && line.kind <= LineKind::inline_data;
    return may_have ? samples->between(line.rva - rva, line.rva - rva + line.size) : 0;
  }

  void check_size() const {
    if (text.size() > limits::listing_size) {
      fail(Problem::limit, "its listing is longer than the limit of ", limits::listing_size >> 20, " MiB");
    }
  }

  /// Adds a line whose text is what was appended since the size of `text` was `start`.
  void add_note(LineKind kind, size_t start) {
    Line& line = lines.emplace_back();
    line.kind = kind;
    line.text = text.since(start);
  }

  template <class... Parts> void note(LineKind kind, const Parts&... parts) {
    const size_t start = text.size();
    (text << ... << parts);
    add_note(kind, start);
  }
};

} // namespace r2rscope

#pragma once

// A method's source, IL and native code as three columns, and which of their rows stand for each other.

#include "analysis/listing/lister.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace r2rscope {

/// Rows that share a group stand for each other. Each piece into which the bounds cut the IL is one, and so is each
/// statement of an inlinee.
using Group = uint32_t;

struct SideBySide {
  /// Holds from that line of the listing up to the next mark.
  struct Mark {
    size_t line = 0;
    std::optional<Group> piece;
    std::optional<Group> inlined_statement;
    /// Among the body's inline contexts.
    uint32_t context = 0;
  };

  struct IlRow {
    uint32_t offset = 0;
    std::optional<Group> piece;
    /// Of the listing.
    const Line* line = nullptr;
  };

  struct SourceRow {
    uint32_t number = 0;
    std::vector<Group> groups;
    /// Escaped. Empty if the file's text cannot be had.
    std::string text;
  };

  struct File {
    const Document* document = nullptr;
    /// Why there is no text, if there is none.
    std::string note;
    /// The lines of the statements, by number.
    std::vector<SourceRow> rows;
  };

  /// Its lines of IL and source are not part of the native column.
  const Listing* listing = nullptr;
  const MethodBody* body = nullptr;
  /// The groups from this one on are statements of inlinees.
  Group pieces = 0;
  std::vector<Mark> marks;
  /// For each line of the listing, `callee_of` its target, which is the end of its name.
  std::vector<std::string_view> callees;
  /// By offset.
  std::vector<IlRow> il;
  std::vector<File> files;
};

/// Not shared between threads.
class SideBySideMaker {
public:
  /// Text that cannot be had is a diagnostic only if the options ask for source.
  SideBySideMaker(const CodeSource& image, const ListingOptions& options);

  /// Lasts until the next call. Null, with a diagnostic, if the method cannot be listed.
  const SideBySide* make(const Method& method, Diagnostics& diagnostics);

private:
  struct FileInHand {
    const Document* document = nullptr;
    const PortablePdb* pdb = nullptr;
    std::map<uint32_t, std::vector<Group>> groups_by_line;
  };

  void read_positions(const MethodBody& body);
  std::optional<Group> piece_at(uint32_t il) const;
  void mark_code(const MethodBody& body);
  void collect_il();
  void collect_callees();
  size_t callee_size(const Line& line);
  void link_statements(const MethodSource& source);
  void link(const MethodSource& source, const SequencePoint& point, std::optional<Group> group);
  void add_file(const FileInHand& in_hand);

  Lister lister_;
  SourceFiles source_files_;
  SideBySide result_;
  bool stores_names_;
  /// By target, unless names go with instructions.
  std::unordered_map<Rva, size_t> callee_sizes_;

  // Of the method in hand.
  /// By native offset.
  std::vector<InlineBound> positions_;
  /// The IL offset at which each piece starts, in order.
  std::vector<uint32_t> pieces_;
  std::map<const SequencePoint*, Group> inlined_statements_;
  std::vector<FileInHand> files_;
  std::map<const Document*, size_t> file_indices_;
  size_t source_size_ = 0;
};

} // namespace r2rscope

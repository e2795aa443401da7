#pragma once

// Portable PDBs: ECMA-335 metadata with eight more tables (PortablePdb-Metadata.md in the runtime's design documents).

#include "base/digest.h"
#include "base/lazy.h"
#include "formats/metadata/metadata.h"
#include "formats/pdb/source_link.h"
#include "formats/pe/debug_directory.h"
#include "os/input_file.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// A source file, as the compiler saw it.
struct Document {
  /// Counted from 1 in its PDB.
  uint32_t row = 0;
  /// Not escaped.
  std::string path;
  /// Of the checksum. Nothing if it is not one that we know.
  std::optional<DigestKind> hash;
  Bytes checksum;

  std::string_view file_name() const { return last_path_part(path); }
  /// After the last separator of either kind, since the compiler may have run on another system.
  static std::string_view last_path_part(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }
};

/// The source text that IL came from, from one offset up to the next point's. Lines and columns count from 1.
struct SequencePoint {
  uint32_t il = 0;
  /// Lasts as long as the PDB.
  const Document* document = nullptr;
  /// 0 if hidden.
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t end_line = 0;
  uint32_t end_column = 0;

  /// The compiler added this code, and no text stands for it.
  bool is_hidden() const { return line == 0; }
};

/// Prints as `Bag.cs:14`, or `(hidden)`.
struct FileAndLine {
  const SequencePoint& point;
  bool whole_path = false;
};

Text& operator<<(Text& out, FileAndLine place);

struct LocalVariable {
  uint32_t slot = 0;
  /// The IL offsets of its scope.
  uint32_t start = 0;
  uint32_t end = 0;
  /// Not escaped.
  std::string_view name;
  /// The compiler added it.
  bool is_hidden = false;
};

class PortablePdb;

/// What a PDB says of one method. Empty without a PDB.
struct MethodSource {
  const PortablePdb* pdb = nullptr;
  /// By IL offset.
  std::vector<SequencePoint> points;
  /// By slot, then by scope. Scopes that do not overlap can share a slot.
  std::vector<LocalVariable> locals;
  /// For the MoveNext of an async or iterator method: the method that the user wrote.
  Token written_method{};

  /// Null before the first point.
  const SequencePoint* point_at(uint32_t il) const;
  /// The last in `slot` whose scope starts by `il`, or else its first. Null if the slot has no name.
  const LocalVariable* local_at(uint32_t slot, uint32_t il) const;
  /// Those that the points lie in, each once.
  std::vector<const Document*> documents() const;
  void clear();
};

/// Read-only, and safe to share between threads.
class PortablePdb {
public:
  /// Reads the headers only. Throws, saying what the file is instead, if it is not a portable PDB.
  explicit PortablePdb(InputFile file);

  const InputFile& file() const { return file_; }
  const PdbId& id() const { return id_; }
  uint32_t document_count() const { return metadata_.rows(Table::document); }
  const Document& document(uint32_t row) const;
  void read_method(Token method, MethodSource& source) const;

  /// The bytes of a document's file, if the PDB holds them.
  std::optional<std::vector<uint8_t>> embedded_source(const Document& document) const;
  /// Where Source Link says that a document can be had; empty if it does not. Not escaped.
  std::string_view url_of(const Document& document) const;

private:
  void read_sequence_points(uint32_t row, std::vector<SequencePoint>& points) const;
  void read_locals(Token method, std::vector<LocalVariable>& locals) const;
  Document make_document(uint32_t row) const;
  std::optional<Bytes> custom_information(Token parent, const Guid& kind) const;

  InputFile file_;
  Metadata metadata_;
  PdbId id_;
  std::vector<Lazy<Document>> documents_;
  Lazy<SourceLink> source_link_;
  std::vector<Lazy<std::string>> urls_;
};

} // namespace r2rscope

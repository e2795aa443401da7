#include "formats/pdb/portable_pdb.h"

#include "base/escape.h"
#include "base/inflate.h"
#include "base/limits.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace r2rscope {
namespace {

/// From the four groups of digits that a GUID is written in, the last two joined.
constexpr Guid make_guid(uint32_t first, uint16_t second, uint16_t third, uint64_t rest) {
  const uint64_t low = first | (uint64_t{second} << 32) | (uint64_t{third} << 48);
  Guid guid;
  for (size_t index = 0; index < 8; ++index) {
    guid.bytes[index] = static_cast<uint8_t>(low >> (8 * index));
    guid.bytes[15 - index] = static_cast<uint8_t>(rest >> (8 * index));
  }
  return guid;
}

/// In the order of DigestKind.
constexpr std::array checksum_guids{make_guid(0xff1816ec, 0xaa5e, 0x4d10, 0x87f7'6f4963833460),
                                    make_guid(0x8829d00f, 0x11b8, 0x4213, 0x878b'770e8597ac16),
                                    make_guid(0xd99cfeb1, 0x8c43, 0x444a, 0x8a6c'b61269d2a0bf),
                                    make_guid(0xef2d1afc, 0x6550, 0x46d6, 0xb14b'd70afe9a5566)};
constexpr Guid embedded_source_guid = make_guid(0x0e8a571b, 0x6926, 0x466e, 0xb4ad'8ab04611f5fe);
constexpr Guid source_link_guid = make_guid(0xcc110556, 0xa091, 0x4d38, 0x9fec'25ab9a351a6a);

constexpr uint32_t debugger_hidden = 1;

Bytes portable_pdb_root(Bytes file) {
  if (file.starts_with("Microsoft C/C++ ")) {
    fail(Problem::unsupported,
         "is a Windows PDB, and r2rscope reads only portable ones; build with -p:DebugType=portable");
  }
  if (!file.starts_with("BSJB")) {
    fail(Problem::wrong_input, "is not a portable PDB");
  }
  return file;
}

/// ECMA-335 II.23.2: rotated, so that the sign is in the lowest bit.
int64_t read_signed_compressed(ByteReader& reader) {
  const size_t start = reader.position();
  const uint32_t stored = read_compressed(reader);
  const size_t size = reader.position() - start;
  const size_t width = size == 4 ? 29 : size * 7;
  return int64_t{stored >> 1} - (int64_t{stored & 1} << (width - 1));
}

} // namespace

Text& operator<<(Text& out, FileAndLine place) {
  if (place.point.is_hidden()) {
    return out << "(hidden)";
  }
  const Document& document = *place.point.document;
  return out << Escaped{place.whole_path ? document.path : document.file_name()} << ':' << place.point.line;
}

std::vector<const Document*> MethodSource::documents() const {
  std::vector<const Document*> all(points.size());
  std::ranges::transform(points, all.begin(), &SequencePoint::document);
  std::ranges::sort(all, {}, &Document::row);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

const SequencePoint* MethodSource::point_at(uint32_t il) const {
  const auto after = std::ranges::upper_bound(points, il, {}, &SequencePoint::il);
  return after == points.begin() ? nullptr : &*(after - 1);
}

const LocalVariable* MethodSource::local_at(uint32_t slot, uint32_t il) const {
  const auto in_slot = std::ranges::equal_range(locals, slot, {}, &LocalVariable::slot);
  return in_slot.empty() ? nullptr : &*(std::ranges::upper_bound(in_slot.next(), il, {}, &LocalVariable::start) - 1);
}

void MethodSource::clear() {
  pdb = nullptr;
  points.clear();
  locals.clear();
  written_method = {};
}

PortablePdb::PortablePdb(InputFile file)
    : file_(std::move(file)), metadata_(portable_pdb_root(file_.bytes())), id_(metadata_.pdb_stream().read<PdbId>(0)),
      documents_(document_count()), urls_(document_count()) {}

const Document& PortablePdb::document(uint32_t row) const {
  if (row - 1 >= documents_.size()) {
    metadata_.fail_token(make_token(Table::document, row), "document");
  }
  return documents_[row - 1].get([&] { return make_document(row); });
}

Document PortablePdb::make_document(uint32_t row) const {
  Document document{.row = row, .checksum = metadata_.blob(column::document_checksum, row)};
  if (const auto* known = std::ranges::find(checksum_guids, metadata_.guid(column::document_hash, row));
      known != checksum_guids.end()) {
    document.hash = static_cast<DigestKind>(known - checksum_guids.begin());
  }
  ByteReader reader(metadata_.blob(column::document_name, row).as("document name"));
  Separator separator(reader.take(1).c_string());
  Text path;
  while (!reader.at_end()) {
    path << separator << metadata_.blob_at(read_compressed(reader)).chars();
    if (path.size() > limits::path_length) {
      throw reader.bytes().error(Problem::limit, 0, concat("is past the limit of ", limits::path_length, " bytes"));
    }
  }
  document.path = path.view();
  return document;
}

void PortablePdb::read_method(Token method, MethodSource& source) const {
  source.clear();
  source.pdb = this;
  // The table is left out altogether if no method has a sequence point.
  if (metadata_.rows(Table::method_debug_information) > 0) {
    read_sequence_points(row_of(method), source.points);
  }
  read_locals(method, source.locals);
  if (const RowRange rows = metadata_.find_rows(column::state_machine_move_next, method); rows.size() > 0) {
    source.written_method = metadata_.token(column::state_machine_kickoff, rows.first);
  }
}

void PortablePdb::read_sequence_points(uint32_t row, std::vector<SequencePoint>& points) const {
  ByteReader reader(metadata_.blob(column::method_sequence_points, row).as("sequence points"));
  if (reader.at_end()) {
    return;
  }
  const auto add = [&](uint32_t value, int64_t change) {
    const int64_t sum = value + change;
    if (sum < 0 || sum > INT32_MAX) {
      reader.fail("have an offset, line or column of ", sum);
    }
    return static_cast<uint32_t>(sum);
  };
  read_compressed(reader); // The local signature, which the IL header has too.
  const uint32_t only_document = metadata_.value(column::method_document, row);
  const Document* current = &document(only_document != 0 ? only_document : read_compressed(reader));
  std::optional<SequencePoint> last_visible;
  while (!reader.at_end()) {
    const uint32_t advance = read_compressed(reader);
    if (advance == 0 && !points.empty()) {
      current = &document(read_compressed(reader));
      continue;
    }
    SequencePoint point{add(points.empty() ? 0 : points.back().il, advance), current};
    const uint32_t lines = read_compressed(reader);
    const int64_t columns = lines == 0 ? read_compressed(reader) : read_signed_compressed(reader);
    if (lines != 0 || columns != 0) {
      point.line = last_visible ? add(last_visible->line, read_signed_compressed(reader)) : read_compressed(reader);
      point.column = last_visible ? add(last_visible->column, read_signed_compressed(reader)) : read_compressed(reader);
      point.end_line = add(point.line, lines);
      point.end_column = add(point.column, columns);
      last_visible = point;
    }
    points.push_back(point);
  }
}

void PortablePdb::read_locals(Token method, std::vector<LocalVariable>& locals) const {
  const RowRange scopes = metadata_.find_rows(column::scope_method, method);
  uint32_t next_row = 0;
  for (uint32_t scope = scopes.first; scope < scopes.end; ++scope) {
    const uint32_t start = metadata_.value(column::scope_start, scope);
    const uint32_t end = start + metadata_.value(column::scope_length, scope);
    const RowRange rows = metadata_.list_places(column::scope_variables, scope);
    // Lists that overlap in a damaged table would multiply the work.
    for (next_row = std::max(next_row, rows.first); next_row < rows.end; ++next_row) {
      locals.push_back({metadata_.value(column::local_slot, next_row), start, end,
                        metadata_.string(column::local_name, next_row),
                        (metadata_.value(column::local_flags, next_row) & debugger_hidden) != 0});
    }
  }
  std::ranges::sort(locals, {}, [](const LocalVariable& each) { return std::tuple(each.slot, each.start, each.name); });
}

std::optional<Bytes> PortablePdb::custom_information(Token parent, const Guid& kind) const {
  const RowRange rows = metadata_.find_rows(column::custom_debug_parent, parent);
  for (uint32_t row = rows.first; row < rows.end; ++row) {
    if (metadata_.guid(column::custom_debug_kind, row) == kind) {
      return metadata_.blob(column::custom_debug_value, row);
    }
  }
  return std::nullopt;
}

std::optional<std::vector<uint8_t>> PortablePdb::embedded_source(const Document& document) const {
  const std::optional<Bytes> blob = custom_information(make_token(Table::document, document.row), embedded_source_guid);
  if (!blob) {
    return std::nullopt;
  }
  const Bytes stored = blob->as("embedded source").from(4);
  const auto unpacked_size = blob->read<uint32_t>(0);
  if (std::max<size_t>(unpacked_size, stored.size()) > limits::source_size) {
    throw stored.error(Problem::limit, 0, concat("is larger than the limit of ", limits::source_size >> 20, " MiB"));
  }
  return unpacked_size == 0 ? std::vector(stored.span().begin(), stored.span().end()) : inflate(stored, unpacked_size);
}

std::string_view PortablePdb::url_of(const Document& document) const {
  const SourceLink& link = source_link_.get([&] {
    const std::optional<Bytes> json = custom_information(make_token(Table::module, 1), source_link_guid);
    return SourceLink(json.value_or(Bytes()).as("Source Link map"));
  });
  return urls_[document.row - 1].get([&] { return link.url_of(document.path); });
}

} // namespace r2rscope

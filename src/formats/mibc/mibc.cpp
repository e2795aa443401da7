#include "formats/mibc/mibc.h"

#include "base/inflate.h"
#include "base/writers.h"
#include "formats/metadata/il_body.h"
#include "formats/metadata/metadata_writer.h"
#include "formats/mibc/mibc_il.h"
#include "formats/pe/pe_file.h"
#include "formats/zip/zip_directory.h"

#include <algorithm>
#include <utf8/checked.h>

namespace r2rscope {
namespace {

std::optional<Token> find_global_method(const Metadata& metadata, std::string_view name) {
  if (metadata.rows(Table::type_def) == 1) {
    for (uint32_t row = metadata.rows(Table::method_def); row > 0; --row) {
      if (metadata.string(column::method_name, row) == name) {
        return make_token(Table::method_def, row);
      }
    }
  }
  return std::nullopt;
}

std::string text_of_literal(const Metadata& metadata, Token literal) {
  const Bytes stored = metadata.user_string(row_of(literal));
  std::u16string units(stored.count<char16_t>(), 0);
  for (size_t index = 0; index < units.size(); ++index) {
    units[index] = stored.element<char16_t>(index);
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    stored.fail(0, "has a string that is not UTF-16");
  }
  return text;
}

/// Takes the values that a method's IL loads, one at a time.
class LoadReader {
public:
  LoadReader(const Metadata& metadata, Bytes code) : metadata_(metadata), body_{.code = code.as("profile data")} {}

  bool at_end() const { return offset_ >= body_.code.size(); }
  uint32_t offset() const { return offset_; }
  uint8_t opcode() const { return body_.code.read<uint8_t>(offset_); }
  void skip() { offset_ = body_.instruction_end(offset_); }

  /// Without decoding it, since it may be long and be met often.
  bool is_at(std::string_view word) const {
    if (opcode() != mibc_il::ldstr) {
      return false;
    }
    const Bytes stored = metadata_.user_string(row_of(body_.code.read<Token>(offset_ + 1)));
    return std::ranges::equal(std::views::iota(size_t{0}, stored.count<char16_t>()), word, {},
                              [&](size_t index) { return stored.element<char16_t>(index); });
  }

  bool take(std::string_view word) {
    const bool is_there = is_at(word);
    if (is_there) {
      skip();
    }
    return is_there;
  }

  std::string text() { return text_of_literal(metadata_, next().token()); }

  /// A token counts as its number.
  int64_t integer() {
    const uint8_t code = opcode();
    if (code >= mibc_il::ldc_i4_m1 && code <= mibc_il::ldc_i4_8) {
      ++offset_;
      return code - mibc_il::ldc_i4_0;
    }
    if (code != mibc_il::ldtoken && (code < mibc_il::ldc_i4_s || code > mibc_il::ldc_i8)) {
      body_.code.fail(offset_, "has the opcode ", Hex{code}, " where a number belongs");
    }
    return next().operand;
  }

  double number() {
    if (opcode() == mibc_il::ldc_r4) {
      return std::bit_cast<float>(static_cast<uint32_t>(next().operand));
    }
    return opcode() == mibc_il::ldc_r8 ? std::bit_cast<double>(next().operand) : static_cast<double>(integer());
  }

  Token token() { return Token{static_cast<uint32_t>(integer())}; }

private:
  IlInstruction next() {
    const IlInstruction instruction = body_.instruction_at(offset_);
    offset_ = instruction.end();
    return instruction;
  }

  const Metadata& metadata_;
  IlBody body_;
  uint32_t offset_ = 0;
};

/// A mask says which fields follow. The rest are those of the record before.
std::vector<PgoRecord> read_mibc_records(LoadReader& reader) {
  std::vector<PgoRecord> records;
  PgoRecord current;
  while (!reader.take(mibc_word::records_end)) {
    const int64_t given = reader.integer();
    const auto read_if = [&]<class Field>(int64_t bit, Field& field) {
      field = (given & bit) != 0 ? static_cast<Field>(reader.integer()) : field;
    };
    read_if(1, current.il);
    read_if(2, current.kind);
    read_if(4, current.count);
    read_if(8, current.other);
    PgoRecord& record = records.emplace_back(current);
    for (int32_t index = 0; record.has_values() && index < record.count; ++index) {
      record.values.push_back(reader.integer());
    }
  }
  return records;
}

} // namespace

bool Mibc::is_mibc(const Assembly& assembly) {
  return find_global_method(assembly.metadata(), mibc_word::dictionary).has_value();
}

Mibc::Mibc(Bytes file, Diagnostics& diagnostics) {
  if (ZipDirectory::has_signature(file)) {
    const std::vector<ZipEntry> files = ZipDirectory::read(file).files;
    if (files.size() == 1 && files.front().packing == ZipEntry::Packing::deflated) {
      unzipped_ = inflate(files.front().stored, files.front().size);
      file = Bytes(unzipped_);
    } else if (files.size() == 1 && files.front().packing == ZipEntry::Packing::stored) {
      file = files.front().stored;
    }
  }
  if (PeFile::has_signature(file)) {
    const PeFile pe(file);
    addresses_ = pe.addresses();
    if (const std::optional<CliHeader> cli = pe.cli_header()) {
      assembly_.emplace(addresses_.at(cli->metadata, "metadata"));
    }
  }
  const std::optional<Token> dictionary =
      assembly_ ? find_global_method(assembly_->metadata(), mibc_word::dictionary) : std::nullopt;
  if (!dictionary) {
    fail(Problem::wrong_input, "is not a MIBC profile; `export CAPTURE --as mibc` makes one");
  }

  unread_bytes_ = file.size();
  diagnostics.attempt([&] {
    if (const std::optional<Token> settings = find_global_method(find({})->metadata(), mibc_word::settings)) {
      read_settings(code_of(*settings));
    }
  });
  diagnostics.attempt([&] { read_dictionary(code_of(*dictionary), diagnostics); });
}

const Assembly* Mibc::find(ModuleIndex module) const {
  if (module != ModuleIndex{} || !assembly_) {
    fail(Problem::damaged, "a signature of the profile names module ", raw(module));
  }
  return &*assembly_;
}

void Mibc::count_read(size_t size) {
  if (size > std::exchange(unread_bytes_, unread_bytes_ - std::min(size, unread_bytes_))) {
    fail(Problem::damaged, "the profile's groups and settings hold more than the file does");
  }
}

Bytes Mibc::code_of(Token method) {
  const Metadata& metadata = find({})->metadata();
  if (table_of(method) != Table::method_def) {
    metadata.fail_token(method, "group");
  }
  count_read(1);
  const IlBody body = IlBody::read(addresses_.at(Rva{metadata.value(column::method_rva, row_of(method))}, "IL"));
  count_read(body.size - 1);
  return body.code;
}

void Mibc::read_settings(Bytes code) {
  for (LoadReader reader(find({})->metadata(), code); !reader.at_end(); reader.skip()) {
    if (reader.opcode() == mibc_il::ldstr) {
      const std::string key = reader.text();
      const std::string& value = settings_.emplace_back(key, reader.text()).second;
      count_read(key.size() + value.size());
    }
  }
}

void Mibc::read_dictionary(Bytes code, Diagnostics& diagnostics) {
  for (LoadReader reader(find({})->metadata(), code); !reader.at_end() && !diagnostics.is_full(); reader.skip()) {
    if (reader.opcode() == mibc_il::ldstr) {
      const std::string name = reader.text();
      count_read(name.size());
      const Token group = reader.token();
      diagnostics.attempt([&] { read_group(name, code_of(group)); });
    }
  }
}

void Mibc::read_group(std::string_view name, Bytes code) {
  const auto group = static_cast<uint32_t>(groups_.size());
  std::vector<std::string>& assemblies = groups_.emplace_back();
  do {
    const std::string_view assembly = name.substr(0, name.find(';'));
    assemblies.emplace_back(assembly);
    name.remove_prefix(std::min(name.size(), assembly.size() + 1));
  } while (!name.empty());

  for (LoadReader reader(find({})->metadata(), code); !reader.at_end(); reader.skip()) {
    if (reader.opcode() == mibc_il::ldtoken) {
      const Token method = reader.token();
      const uint32_t start = reader.offset();
      while (reader.opcode() != mibc_il::pop) {
        reader.skip();
      }
      methods_.push_back({method, group, code.slice(start, reader.offset() - start)});
    }
  }
}

MemberReference Mibc::method(Token token, TypeStore& types) const {
  const Metadata& metadata = find({})->metadata();
  types.clear();
  MemberReference reference{.token = token};
  if (table_of(token) == Table::method_spec) {
    reference.token = metadata.token(column::method_spec_method, row_of(token));
    ByteReader reader(metadata.blob(column::method_spec_arguments, row_of(token)).as("generic arguments"), 1);
    const uint32_t count = read_compressed(reader);
    reference.arguments = types.read(reader, {}, {}, count);
  }
  if (table_of(reference.token) != Table::member_ref) {
    metadata.fail_token(reference.token, "profiled method");
  }
  return reference;
}

const TypeNode& Mibc::type(Token token, TypeStore& types) const {
  const Metadata& metadata = find({})->metadata();
  ByteWriter named;
  if (table_of(token) == Table::type_ref) {
    named.byte(static_cast<uint8_t>(Element::class_type));
    write_compressed_number(named, (row_of(token) << 2) | 1);
  } else if (table_of(token) != Table::type_spec) {
    metadata.fail_token(token, "profiled type");
  }
  ByteReader reader(named.size() > 0 ? Bytes(named.bytes())
                                     : metadata.blob(column::type_spec_signature, row_of(token)).as("type signature"));
  types.clear();
  const Types read = types.read(reader, {}, {});
  return types[read].front();
}

MibcData Mibc::data(const MibcMethod& method) const {
  MibcData data;
  for (LoadReader reader(find({})->metadata(), method.data); !reader.at_end();) {
    if (reader.take(mibc_word::weight)) {
      data.weight = reader.number();
    } else if (reader.take(mibc_word::calls)) {
      for (int64_t count = reader.integer(); count > 0; --count) {
        data.calls.push_back({reader.token(), static_cast<int32_t>(reader.integer())});
      }
    } else if (reader.take(mibc_word::records)) {
      data.records = read_mibc_records(reader);
    } else {
      reader.skip();
    }
  }
  return data;
}

} // namespace r2rscope

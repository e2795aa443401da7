#include "formats/mibc/mibc_writer.h"

#include "base/digest.h"
#include "formats/mibc/merge_data.h"
#include "formats/mibc/mibc_il.h"
#include "formats/pe/il_file_writer.h"

#include <set>

namespace r2rscope {
namespace {

/// The compiler reads a group only if it compiles each of these assemblies, or may inline from it.
std::string group_name(std::span<const std::string_view> assemblies) {
  const std::string_view defining = assemblies.empty() ? "" : assemblies.front();
  Text name;
  name << defining << ';';
  for (const std::string_view other : std::set(assemblies.begin(), assemblies.end())) {
    if (other != defining) {
      name << other << ';';
    }
  }
  return name.str();
}

template <class Operand> void emit(ByteWriter& code, uint8_t opcode, Operand operand) {
  code.byte(opcode);
  code.write(operand);
}

void load_integer(ByteWriter& code, int64_t value) {
  if (value >= -1 && value <= 8) {
    code.byte(static_cast<uint8_t>(mibc_il::ldc_i4_0 + value));
  } else if (std::in_range<int8_t>(value)) {
    emit(code, mibc_il::ldc_i4_s, static_cast<int8_t>(value));
  } else if (std::in_range<int32_t>(value)) {
    emit(code, mibc_il::ldc_i4, static_cast<int32_t>(value));
  } else {
    emit(code, mibc_il::ldc_i8, value);
  }
}

void load_record(ByteWriter& code, const PgoRecord& record) {
  constexpr int64_t all_fields = 0xf;
  for (const int64_t field : std::to_array<int64_t>({all_fields, record.il, record.kind, record.count, record.other})) {
    load_integer(code, field);
  }
  for (const int64_t value : record.values) {
    if (const std::optional<Token> token = record.holds_handles() ? token_of_mibc_handle(value) : std::nullopt) {
      emit(code, mibc_il::ldtoken, *token);
    } else {
      load_integer(code, value);
    }
  }
}

} // namespace

void MibcWriter::add(const AssemblySet& source, const MemberReference& method, const TypeStore& types, MibcData data) {
  const ReferenceWriter::WrittenMethod written = references_.method(source, method, types);
  if (const auto known = places_.find(written.token); known != places_.end()) {
    const auto [group, index] = known->second;
    merge_data((*group)[index].second, std::move(data));
    return;
  }
  Group& group = groups_[group_name(written.assemblies)];
  places_[written.token] = {&group, group.size()};
  group.emplace_back(written.token, std::move(data));
}

void MibcWriter::add(const Mibc& profile, Diagnostics& diagnostics) {
  TypeStore types;
  std::unordered_map<Token, Token> copies;
  const auto copy = [&](Token token, bool is_type) {
    if (Token& known = copies[token]; known == Token{}) {
      known = is_type ? references_.type(profile, profile.type(token, types))
                      : references_.method(profile, profile.method(token, types), types).token;
    }
    return copies[token];
  };

  for (size_t index = 0; index < profile.methods().size() && !diagnostics.is_full(); ++index) {
    diagnostics.attempt([&] {
      const MibcMethod& method = profile.methods()[index];
      MibcData data = profile.data(method);
      for (MibcData::Call& call : data.calls) {
        call.callee = copy(call.callee, false);
      }
      for (PgoRecord& record : data.records) {
        for (int64_t& value : record.values) {
          if (const std::optional<Token> token = record.holds_handles() ? token_of_mibc_handle(value) : std::nullopt) {
            value = raw(copy(*token, record.holds_types()));
          }
        }
      }
      add(profile, profile.method(method.token, types), types, std::move(data));
    });
  }
}

void MibcWriter::load_text(ByteWriter& code, std::string_view text) {
  emit(code, mibc_il::ldstr, references_.metadata().user_string(text));
}

void MibcWriter::write_data(ByteWriter& code, const MibcData& data) {
  if (data.weight != 0) {
    load_text(code, mibc_word::weight);
    emit(code, mibc_il::ldc_r8, data.weight);
  }
  if (!data.calls.empty()) {
    load_text(code, mibc_word::calls);
    load_integer(code, std::ssize(data.calls));
    for (const MibcData::Call& call : data.calls) {
      emit(code, mibc_il::ldtoken, call.callee);
      load_integer(code, call.weight);
    }
  }
  if (!data.records.empty()) {
    load_text(code, mibc_word::records);
    for (const PgoRecord& record : data.records) {
      load_record(code, record);
    }
    load_text(code, mibc_word::records_end);
  }
}

Token MibcWriter::add_global_method(std::string_view name, const ByteWriter& code) {
  using namespace std::string_view_literals;
  constexpr uint32_t public_and_static = 0x16;
  constexpr uint16_t fat_header = 0x3003;
  constexpr uint16_t max_stack = 8;
  bodies_.align(4);
  const uint32_t rva = raw(written_il_rva) + static_cast<uint32_t>(bodies_.size());
  bodies_.write(fat_header);
  bodies_.write(max_stack);
  bodies_.little_endian(code.size(), 4);
  bodies_.write(Token{});
  bodies_.append(code.bytes());

  MetadataWriter& metadata = references_.metadata();
  return metadata.row(Table::method_def, {rva, 0, public_and_static, metadata.string(name), metadata.blob("\0\0\1"sv),
                                          raw(make_token(Table::param, 1))});
}

std::vector<uint8_t> MibcWriter::finish() {
  ByteWriter settings;
  for (const auto& [key, value] : {std::pair("FormatVersion", "1.0"), std::pair("Runtime", "CoreClr")}) {
    load_text(settings, key);
    load_text(settings, value);
    settings.write(std::array{mibc_il::pop, mibc_il::pop});
  }
  settings.byte(mibc_il::ret);
  add_global_method(mibc_word::settings, settings);

  ByteWriter dictionary;
  size_t number = 0;
  for (const auto& [name, group] : groups_) {
    ByteWriter code;
    for (const auto& [method, data] : group) {
      emit(code, mibc_il::ldtoken, method);
      write_data(code, data);
      // After a method that it cannot resolve, the compiler drops all up to the next pop. That must be no method.
      code.write(std::array{mibc_il::pop, mibc_il::pop});
    }
    load_text(dictionary, name);
    emit(dictionary, mibc_il::ldtoken, add_global_method(concat("Assemblies_", ++number), code));
    dictionary.byte(mibc_il::pop);
  }
  add_global_method(mibc_word::dictionary, dictionary);

  MetadataWriter& metadata = references_.metadata();
  MetadataWriter::Cells assembly{};
  assembly[column::assembly_name.index] = metadata.string("profile.mibc");
  metadata.row(Table::assembly, assembly);
  metadata.row(Table::module, {0, metadata.string("profile.mibc"), 1});
  metadata.row(Table::type_def, {0, metadata.string("<Module>"), 0, raw(make_token(Table::type_def, 0)),
                                 raw(make_token(Table::field, 1)), raw(make_token(Table::method_def, 1))});
  const auto mvid = Bytes(digest_of(DigestKind::sha1, bodies_.bytes())).read<Guid>(0);
  return encode_il_file(bodies_.bytes(), metadata.encode(mvid));
}

} // namespace r2rscope

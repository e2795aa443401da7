#include "formats/wasm/module.h"

#include "base/limits.h"
#include "base/names.h"
#include "base/readers.h"

#include <algorithm>

namespace r2rscope {

Text& operator<<(Text& out, WasmValueType type) {
  static constexpr auto names = std::to_array<NamedValue>({{0x7f, "i32"},
                                                           {0x7e, "i64"},
                                                           {0x7d, "f32"},
                                                           {0x7c, "f64"},
                                                           {0x7b, "v128"},
                                                           {0x70, "funcref"},
                                                           {0x6f, "externref"},
                                                           {0x69, "exnref"}});
  return out << Named{names, type.code};
}

bool WasmModule::has_signature(Bytes file) {
  using namespace std::string_view_literals;
  return file.starts_with("\0asm"sv);
}

WasmModule::WasmModule(Bytes file) {
  constexpr size_t header_size = 8;
  for (ByteReader reader(file.as("WebAssembly section"), header_size); !reader.at_end();) {
    if (sections_.size() == limits::sections) {
      throw reader.bytes().error(Problem::limit, reader.position(), concat("is past the limit of ", limits::sections));
    }
    const size_t start = reader.position();
    const auto id = static_cast<WasmSectionId>(reader.byte());
    const Bytes contents = reader.take(reader.leb128());
    sections_.push_back({id, file.slice(start, reader.position() - start), contents});
  }
}

Bytes WasmModule::section(WasmSectionId id) const {
  const auto found = std::ranges::find(sections_, id, &Section::id);
  return found != sections_.end() ? found->contents : Bytes();
}

std::vector<Bytes> WasmModule::functions() const {
  std::vector<Bytes> functions;
  ByteReader reader(section(WasmSectionId::code).as("WebAssembly code"));
  for (uint64_t count = reader.at_end() ? 0 : reader.leb128(); count > 0; --count) {
    const size_t start = reader.position();
    reader.take(reader.leb128());
    functions.push_back(reader.bytes().slice(start, reader.position() - start));
  }
  return functions;
}

std::vector<std::string> WasmModule::signatures() const {
  constexpr uint8_t function_type = 0x60;
  std::vector<std::string> signatures;
  ByteReader reader(section(WasmSectionId::types).as("WebAssembly types"));
  for (uint64_t count = reader.at_end() ? 0 : reader.leb128(); count > 0 && reader.byte() == function_type; --count) {
    Text text;
    const auto print_types = [&](Bytes types) {
      Separator comma;
      for (const uint8_t type : types.span()) {
        text << comma << WasmValueType{type};
      }
    };
    text << '(';
    print_types(reader.take(reader.leb128()));
    const Bytes results = reader.take(reader.leb128());
    text << (results.empty() ? ")" : ") -> ");
    print_types(results);
    signatures.push_back(text.str());
  }
  return signatures;
}

} // namespace r2rscope

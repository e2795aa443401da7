#include "export/perf_map.h"

#include "arch/native_abi.h"
#include "export/companion.h"
#include "formats/pe/debug_directory.h"
#include "model/code_map.h"
#include "model/method_reader.h"

#include <algorithm>
#include <array>

namespace r2rscope {
namespace {

void add_line(Text& out, RvaRange code, std::string_view name) {
  out << HexDigits{raw(code.rva), 8, true} << ' ' << HexDigits{code.size, 2, true} << ' ' << name << '\n';
}

/// An image that was compiled without a map has none, and the start of its build id stands in.
std::string signature_of(const CodeSource& image, Diagnostics& diagnostics) {
  std::optional<PerfMapEntry> entry;
  if (const Bytes file = image.file().bytes(); PeFile::has_signature(file)) {
    diagnostics.attempt([&] { entry = DebugDirectory::read(PeFile(file)).perf_map; });
  }
  if (!entry) {
    std::ranges::copy_n(build_id(image).begin(), std::ssize(entry.emplace().signature), entry->signature.begin());
  }
  Text text;
  for (const uint8_t byte : entry->signature) {
    text << HexDigits{byte, 2, true};
  }
  return text.str();
}

/// The header's lines have addresses that count down from the highest.
void add_header(Text& out, const CodeSource& image, Diagnostics& diagnostics) {
  constexpr auto systems =
      std::to_array<std::string_view>({"windows", "linux", "osx", "freebsd", "netbsd", "sunos", "openbsd"});
  // By its mask, since Apple's systems count as one. A browser has none of these masks.
  const std::span<const OperatingSystem> known = operating_systems();
  const auto plain = std::ranges::find(known, image.target().os->machine_mask, &OperatingSystem::machine_mask);
  const ptrdiff_t system = std::ranges::find(systems, plain != known.end() ? plain->name : "") - systems.begin();
  constexpr std::string_view version = "1";
  constexpr std::string_view default_abi = "1";
  uint32_t address = UINT32_MAX;
  for (const std::string& value :
       {signature_of(image, diagnostics), std::string(version), concat(system < std::ssize(systems) ? system + 1 : 0),
        concat(image.architecture().frames().native_abi().traits().perf_map_token), std::string(default_abi)}) {
    add_line(out, {Rva{address--}, 0}, value);
  }
}

} // namespace

void write_perf_map(Output& out, const CodeSource& image, Diagnostics& diagnostics) {
  constexpr size_t batch_size = 1 << 16;
  Text text;

  MethodReader reader(image);
  add_header(text, image, diagnostics);
  for (const Method& method : image.methods().all()) {
    const MethodBody* body = reader.read(method, stretch_parts(false), diagnostics);
    if (body == nullptr) {
      continue;
    }
    // A line for the hot code and one for the cold, each with its funclets.
    std::array<RvaRange, 2> parts{};
    for (const Function& function : body->functions) {
      RvaRange& part = parts.at(function.index >= image.functions().first_cold() ? 1 : 0);
      part.rva = part.size == 0 ? function.rva : part.rva;
      part.size = (function.rva - part.rva) + static_cast<uint32_t>(function.code.size());
    }

    for (const RvaRange part : parts) {
      if (part.size > 0) {
        add_line(text, part, body->name.view());
      }
    }
    if (text.size() > batch_size) {
      out.write(text.view());
      text.clear();
    }
  }
  out.write(text.view());
}

} // namespace r2rscope

#include "linux/profile/native_library.h"

#include "base/diagnostics.h"
#include "os/files.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

std::string demangled(std::string_view symbol) {
  // The demangler recurses, and can take exponential time.
  constexpr size_t longest = 1024;
  const std::string name(symbol.substr(0, longest));
  const bool is_mangled = name.starts_with("_Z") && name.size() < longest;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      is_mangled ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  return plain ? plain.get() : name;
}

/// Empty if it has none.
std::string_view build_id_of(const ElfFile& elf) {
  constexpr size_t note_header = 16;
  return elf.section(".note.gnu.build-id").clip(note_header, SIZE_MAX).chars();
}

SymbolKind kind_of_library(std::string_view name, const ElfFile& elf) {
  if (name.starts_with("libclrjit")) {
    return SymbolKind::jit;
  }
  // A single-file app has the runtime in its own program.
  const bool is_runtime =
      name.starts_with("libclrgc") || name == "libcoreclr.so" || elf.find_export("DotNetRuntimeInfo");
  return is_runtime ? SymbolKind::runtime : SymbolKind::native;
}

} // namespace

NativeLibrary::NativeLibrary(InputFile file, const fs::path& root)
    : file_(std::move(file)), elf_(file_.bytes()), segments_(elf_.segments()),
      frames_{elf_.section(".eh_frame_hdr"), elf_.section_address(".eh_frame_hdr"), elf_.section(".eh_frame"),
              elf_.section_address(".eh_frame")},
      name_(file_.path().filename()), kind_(kind_of_library(name_, elf_)), symbols_(elf_.functions()) {
  succeeds([&] { read_symbols(root); });
  // Of several names for one function, the shortest is usually the public one.
  std::ranges::sort(symbols_, {}, [](const ElfFile::Function& each) {
    return std::tuple(each.address, SIZE_MAX - each.name.size(), each.name);
  });
  if (kind_ == SymbolKind::runtime) {
    succeeds([&] { find_collector(); });
  }
}

/// dotnet-symbol puts the runtime's beside it, and distributions put theirs under /usr/lib/debug.
void NativeLibrary::read_symbols(const fs::path& root) {
  const std::string_view id = build_id_of(elf_);
  if (id.empty() || elf_.has_section(".symtab")) {
    return;
  }
  const std::string digits = concat(HexBytes{{reinterpret_cast<const uint8_t*>(id.data()), id.size()}});
  const fs::path linked = fs::path(elf_.section(".gnu_debuglink").c_string()).filename();
  for (const fs::path& path :
       {file_.path().parent_path() / linked,
        root / concat("usr/lib/debug/.build-id/", digits.substr(0, 2), '/', digits.substr(2), ".debug")}) {
    if (is_plain_file(path)) {
      debug_file_ = InputFile::open(path);
      if (const ElfFile debug(debug_file_.bytes()); build_id_of(debug) == id && debug.has_section(".symtab")) {
        symbols_ = debug.functions();
        return;
      }
    }
  }
}

/// The starts of the functions with an instruction that has `opcode`, and `distance_at` bytes on, the distance from
/// its end to one of the targets.
std::set<uint64_t> NativeLibrary::users_of(const std::set<uint64_t>& targets, char opcode, size_t distance_at) const {
  const Bytes code = elf_.section(".text");
  const uint64_t start = elf_.section_address(".text");
  const size_t size = distance_at + sizeof(int32_t);
  std::set<uint64_t> users;
  for (size_t at = 0; (at = code.chars().find(opcode, at)) != std::string_view::npos && code.contains(at, size); ++at) {
    const uint64_t target = start + at + size + static_cast<uint64_t>(code.read<int32_t>(at + distance_at));
    if (const auto function = targets.contains(target) ? frames_.find(start + at) : std::nullopt) {
      users.insert(function->start);
    }
  }
  return users;
}

/// The runtime ships without symbols. But gc_heap::do_pre_gc writes a known line to the stress log, and its callers are
/// the functions that collect.
void NativeLibrary::find_collector() {
  constexpr char lea = '\x8d';
  constexpr char call = '\xe8';
  if (const size_t line = elf_.section(".rodata").chars().find("{ =========== BEGINGC");
      line != std::string_view::npos) {
    collector_ = users_of(users_of({elf_.section_address(".rodata") + line}, lea, 2), call, 1);
  }
}

const ElfFile::Function* NativeLibrary::symbol_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &ElfFile::Function::address);
  return after != symbols_.begin() && address - after[-1].address < after[-1].size ? &after[-1] : nullptr;
}

NativeCode NativeLibrary::at(uint64_t file_offset) const {
  const auto segment = std::ranges::find_if(segments_, [&](const ElfFile::Segment& each) {
    return each.type == ElfFile::load_segment && file_offset - each.offset < each.size;
  });
  NativeCode code{name_, kind_};
  if (segment == segments_.end()) {
    return code;
  }

  const uint64_t address = segment->address + (file_offset - segment->offset);
  succeeds([&] {
    if (const std::optional<dwarf::DescribedFunction> function = frames_.find(address)) {
      const bool collects = collector_.contains(function->start);
      code.function = collects ? "[garbage collection]" : concat(name_, '+', Hex{function->start});
      code.kind = collects ? SymbolKind::gc : kind_;
      code.rule = UnwindRule::of(dwarf::row_at(function->rules, address - function->start));
    }
  });
  if (const ElfFile::Function* symbol = symbol_at(address)) {
    code.function = demangled(symbol->name);
  }
  return code;
}

} // namespace r2rscope

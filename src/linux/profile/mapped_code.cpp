#include "linux/profile/mapped_code.h"

#include <re2/re2.h>
#include <sys/auxv.h>

#include <fstream>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view vdso_name = "[vdso]";

fs::file_time_type time_of_writing(const fs::path& path) {
  std::error_code missing;
  return fs::last_write_time(path, missing);
}

/// The kernel gives every process the same one.
InputFile own_vdso() {
  const auto* start =
      reinterpret_cast<const uint8_t*>(::getauxval(AT_SYSINFO_EHDR)); // NOLINT(performance-no-int-to-ptr)
  constexpr size_t first_page = 0x1000;
  const size_t size = start != nullptr ? ElfFile(Bytes({start, first_page})).expected_size() : 0;
  return {vdso_name, std::vector(start, start + size)};
}

} // namespace

MappedCode::MappedCode(int process, const AddressSpace& space) : process_(process), space_(space) { read_all(); }

/// AddressSpace::mappings has only files.
void MappedCode::read_all() {
  static const RE2 executable(R"((\w+)-(\w+) ..x. (\w+) \S+ \d+ *(.*))", RE2::Latin1);
  std::ifstream maps(concat("/proc/", process_, "/maps"));
  for (std::string line; std::getline(maps, line);) {
    ProcessMapping mapping;
    uint64_t end = 0;
    if (RE2::FullMatch(line, executable, RE2::Hex(&mapping.start), RE2::Hex(&end), RE2::Hex(&mapping.pages.offset),
                       &mapping.path)) {
      mapping.pages.size = end - mapping.start;
      add(mapping);
    }
  }
}

MappedCode::File* MappedCode::file_of(const std::string& mapped_path) {
  const bool is_file = mapped_path.starts_with('/') && !mapped_path.starts_with("//anon") &&
                       !mapped_path.starts_with(double_mapped_file);
  if (!is_file && mapped_path != vdso_name) {
    return nullptr;
  }
  const fs::path path = space_.find_file(mapped_path);
  const fs::file_time_type written = time_of_writing(path);
  if (names_assembly(mapped_path) && !path.empty()) {
    folders_.insert(path.parent_path());
  }
  return &files_.try_emplace({mapped_path, written}, File{path, written, fs::path(mapped_path).filename()})
              .first->second;
}

bool MappedCode::add(const ProcessMapping& mapping) {
  const Region added{mapping.start + mapping.pages.size, mapping.start, mapping.pages, file_of(mapping.path)};
  bool replaces = false;
  auto next = regions_.lower_bound(added.end);
  while (next != regions_.begin() && std::prev(next)->second.end > mapping.start) {
    auto old = regions_.extract(std::prev(next));
    replaces = replaces || old.mapped().file != nullptr || added.file != nullptr;
    if (old.mapped().end > added.end) {
      next = regions_.emplace(added.end, old.mapped()).first;
    }
    if (old.key() < mapping.start) {
      old.mapped().end = mapping.start;
      regions_.insert(std::move(old));
    }
  }
  regions_[mapping.start] = added;
  return replaces;
}

void MappedCode::open(File& file) {
  if (file.name == vdso_name) {
    file.library.emplace(own_vdso(), "/");
    return;
  }
  if (file.path.empty() || time_of_writing(file.path) != file.written) {
    fail(Problem::input, "is gone or was replaced, so its code has no names");
  }
  file.images = ImageFile(file.path, folders_, problems_);
  if (InputFile contents = InputFile::open(file.path); ElfFile::has_signature(contents.bytes())) {
    file.library.emplace(std::move(contents), concat("/proc/", process_, "/root"));
  }
}

const MappedCode::Region* MappedCode::region_at(uint64_t address) const {
  const auto after = regions_.upper_bound(address);
  return after != regions_.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second : nullptr;
}

std::optional<CodeOfFile> MappedCode::find(uint64_t address) {
  const Region region = is_executable(address) ? *region_at(address) : Region();
  if (region.file == nullptr) {
    return std::nullopt;
  }

  File& file = *region.file;
  if (!std::exchange(file.is_opened, true)) {
    Diagnostics of_file;
    of_file.attempt([&] { open(file); });
    problems_.absorb(of_file, file.name);
  }
  if (const FileImage* image = file.images.with_code(region.pages)) {
    const uint64_t base = image->base(region.mapping_start, region.pages);
    CodeMap& map = file.maps.try_emplace(image, *image->image, CodeMap::Detail::names).first->second;
    if (const Stretch* stretch = map.find(Rva{static_cast<uint32_t>(address - base)}, problems_)) {
      return CodeOfFile{file.name, PrecompiledCode{image->image.get(), base, stretch}};
    }
  } else if (file.library) {
    return CodeOfFile{file.name, file.library->at(region.pages.offset + (address - region.mapping_start))};
  }
  return CodeOfFile{file.name, NativeCode{file.name, SymbolKind::unknown}};
}

} // namespace r2rscope

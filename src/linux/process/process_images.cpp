#include "linux/process/process_images.h"

#include "base/readers.h"
#include "formats/elf/elf_file.h"

#include <re2/re2.h>

#include <algorithm>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

/// Up to the first section. Among these bytes are the sections' sizes and a time stamp that is a hash of the IL.
constexpr size_t compared_header_size = 0x200;
/// The flat mapping, the headers and the code. With fewer, the runtime is still loading the image or will not run it.
constexpr size_t mappings_of_loaded_image = 3;

std::vector<ProcessMapping> read_file_note(ByteReader reader, size_t word_size) {
  const auto word = [&] { return word_size == 8 ? reader.read<uint64_t>() : reader.read<uint32_t>(); };
  std::vector<ProcessMapping> mappings(std::min<uint64_t>(word(), reader.remaining() / (3 * word_size)));
  const uint64_t page_size = word();
  for (ProcessMapping& mapping : mappings) {
    mapping.start = word();
    mapping.pages.size = word() - mapping.start;
    mapping.pages.offset = word() * page_size;
  }
  for (ProcessMapping& mapping : mappings) {
    mapping.path = reader.bytes().c_string(reader.position());
    reader.take(mapping.path.size() + 1);
  }
  return mappings;
}

} // namespace

std::vector<ProcessMapping> parse_mappings(std::string_view text) {
  static const RE2 kernel_line(R"((\w+)-(\w+) (\S{4}) (\w+) \S+ \d+ +(/.*))", RE2::Latin1);
  static const RE2 gdb_line(R"(\s*0x(\w+)\s+0x(\w+)\s+0x\w+\s+0x(\w+)\s+([-rwxsp]{4})?\s*(/.*?)\s*)", RE2::Latin1);
  std::vector<ProcessMapping> mappings;
  for (size_t at = 0, next = 0; at < text.size(); at = next + 1) {
    next = std::min(text.find('\n', at), text.size());
    const re2::StringPiece line(&text[at], next - at);
    ProcessMapping mapping;
    uint64_t end = 0;
    std::string permissions;
    if (RE2::FullMatch(line, gdb_line, RE2::Hex(&mapping.start), RE2::Hex(&end), RE2::Hex(&mapping.pages.offset),
                       &permissions, &mapping.path) ||
        RE2::FullMatch(line, kernel_line, RE2::Hex(&mapping.start), RE2::Hex(&end), &permissions,
                       RE2::Hex(&mapping.pages.offset), &mapping.path)) {
      mapping.pages.size = end - mapping.start;
      mapping.may_be_executable = permissions.empty() || permissions[2] == 'x';
      mapping.is_shared = permissions.ends_with('s');
      mappings.push_back(std::move(mapping));
    }
  }
  return mappings;
}

CoreFile::CoreFile(InputFile file) : file_(std::move(file)) {
  if (!ElfFile::has_signature(file_.bytes()) || !ElfFile(file_.bytes()).is_core()) {
    fail(Problem::wrong_input, "is not a Linux core dump");
  }
}

std::vector<ProcessMapping> CoreFile::mappings() const {
  constexpr uint32_t file_note = 0x46494c45;
  const ElfFile elf(file_.bytes());
  for (const ElfFile::Segment& segment : elf.segments()) {
    const uint64_t size = segment.type == ElfFile::note_segment ? segment.size : 0;
    for (ByteReader notes(file_.bytes().as("core notes").clip(segment.offset, size)); !notes.at_end();) {
      const auto [name_size, contents_size, type] = notes.read<std::array<uint32_t, 3>>();
      notes.take(align_up(uint64_t{name_size}, 4));
      const Bytes contents = notes.take(align_up(uint64_t{contents_size}, 4));
      if (type == file_note) {
        return read_file_note(ByteReader(contents), elf.word_size());
      }
    }
  }
  fail(Problem::wrong_input, "does not list the files that were mapped");
}

std::vector<uint8_t> CoreFile::read(uint64_t address, size_t size) const {
  for (const ElfFile::Segment& segment : ElfFile(file_.bytes()).segments()) {
    if (segment.type == ElfFile::load_segment && address - segment.address < segment.size) {
      const Bytes bytes = file_.bytes().clip(segment.offset, segment.size).clip(address - segment.address, size);
      return {bytes.span().begin(), bytes.span().end()};
    }
  }
  return {};
}

std::vector<LoadedImage> ProcessImages::find_new(std::span<const ProcessMapping> mappings, const MemoryReader& memory,
                                                 Diagnostics& diagnostics) {
  std::map<std::string, Mappings> by_path;
  for (const ProcessMapping& mapping : mappings) {
    by_path[mapping.path].push_back(&mapping);
  }
  for (const auto& [mapped_path, of_file] : by_path) {
    if (names_assembly(mapped_path) && !files_.contains(mapped_path)) {
      folders_.insert(find_mapped_file(root_, mapped_path).parent_path());
    }
  }
  folders_.erase(fs::path());
  std::vector<LoadedImage> found;
  for (const auto& [mapped_path, of_file] : by_path) {
    if (of_file.size() >= mappings_of_loaded_image && !refused_.contains(mapped_path)) {
      Diagnostics problems;
      if (!problems.attempt([&] { search_file(mapped_path, of_file, memory, found, problems); })) {
        refused_.insert(mapped_path);
      }
      diagnostics.absorb(problems, mapped_path);
    }
  }
  return found;
}

void ProcessImages::search_file(const std::string& mapped_path, const Mappings& mappings, const MemoryReader& memory,
                                std::vector<LoadedImage>& found, Diagnostics& diagnostics) {
  const auto [entry, is_new] = files_.try_emplace(mapped_path);
  ImageFile& file = entry->second;
  if (const fs::path path = is_new ? find_mapped_file(root_, mapped_path) : ""; !path.empty()) {
    file = ImageFile(path, folders_, diagnostics);
  } else if (is_new && names_assembly(mapped_path)) {
    fail(Problem::input, "is not there, so its code has no names");
  }
  bool has_code = false;
  for (const ProcessMapping* mapping : mappings) {
    const FileImage* image = mapping->may_be_executable ? file.with_code(mapping->pages) : nullptr;
    const uint64_t base = image != nullptr ? image->base(mapping->start, mapping->pages) : 0;
    // The flat mapping can have the same pages as the code, but not the headers before it.
    if (image == nullptr || std::ranges::none_of(mappings, [&](const ProcessMapping* headers) {
          return base - headers->start < headers->pages.size &&
                 headers->pages.offset + (base - headers->start) == image->image->file().bytes().file_offset();
        })) {
      continue;
    }
    has_code = true;
    if (known_bases_.insert(base).second) {
      if (!image->image->file().bytes().starts_with(Bytes(memory(base, compared_header_size)).chars())) {
        fail(Problem::reference, "is not the file that the process loaded: their headers differ");
      }
      found.push_back({base, store_.get(*image->image, diagnostics).path, image->image->target()});
    }
  }
  // Some runtimes map the data before the code.
  if (!has_code && !file.empty() && names_assembly(mapped_path) && mappings.size() > mappings_of_loaded_image + 1) {
    fail(Problem::reference, "is not the file that the process loaded: its code is not where the process has it");
  }
}

} // namespace r2rscope

#include "sources/process/core_dump.h"

#include "base/diagnostics.h"
#include "base/readers.h"

#include <algorithm>

namespace r2rscope {
namespace {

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
  std::ranges::stable_sort(mappings, {}, &ProcessMapping::start);
  return mappings;
}

std::vector<ProcessMapping> find_file_note(Bytes core) {
  constexpr uint32_t file_note = 0x46494c45;
  const ElfFile elf(core);
  for (const ElfFile::Segment& segment : elf.segments()) {
    const uint64_t size = segment.type == ElfFile::note_segment ? segment.size : 0;
    for (ByteReader notes(core.as("core notes").clip(segment.offset, size)); !notes.at_end();) {
      const auto [name_size, contents_size, type] = notes.read<std::array<uint32_t, 3>>();
      notes.take(align_up(uint64_t{name_size}, 4));
      const Bytes contents = notes.take(align_up(uint64_t{contents_size}, 4));
      if (type == file_note) {
        return read_file_note(ByteReader(contents), elf.word_size());
      }
    }
  }
  fail(Problem::wrong_input, elf.expected_size() > core.size() ? "is cut short, and " : "",
       "does not list the files that were mapped");
}

} // namespace

CoreDump::CoreDump(InputFile file, std::filesystem::path root) : file_(std::move(file)), root_(std::move(root)) {
  if (!ElfFile::has_signature(file_.bytes()) || !ElfFile(file_.bytes()).is_core()) {
    fail(Problem::wrong_input, "is not a Linux core dump");
  }
  segments_ = ElfFile(file_.bytes()).segments();
  std::erase_if(segments_,
                [](const ElfFile::Segment& each) { return each.type != ElfFile::load_segment || each.size == 0; });
  std::ranges::stable_sort(segments_, {}, &ElfFile::Segment::address);
  mappings_ = find_file_note(file_.bytes());
}

/// A dump can name any path, and must not lead us to copy from other kinds of file.
Bytes CoreDump::code_file(const std::string& mapped_path) const {
  const auto [entry, is_new] = mapped_files_.try_emplace(mapped_path);
  if (const std::filesystem::path path = is_new ? find_file(mapped_path) : ""; !path.empty()) {
    succeeds([&] { entry->second = InputFile::open(path); });
  }
  const Bytes bytes = entry->second.bytes();
  return ElfFile::has_signature(bytes) || bytes.starts_with("MZ") ? bytes : Bytes();
}

Bytes CoreDump::bytes_at(uint64_t address) const {
  const auto next = std::ranges::upper_bound(segments_, address, {}, &ElfFile::Segment::address);
  if (next != segments_.begin() && address - next[-1].address < next[-1].size) {
    return file_.bytes().clip(next[-1].offset, next[-1].size).clip(address - next[-1].address, SIZE_MAX);
  }
  const auto after = std::ranges::upper_bound(mappings_, address, {}, &ProcessMapping::start);
  if (after == mappings_.begin() || !after[-1].contains(address)) {
    return {};
  }
  const ProcessMapping& mapping = after[-1];
  return code_file(mapping.path)
      .clip(mapping.pages.offset, mapping.pages.size)
      .clip(address - mapping.start, next != segments_.end() ? next->address - address : SIZE_MAX);
}

std::vector<uint8_t> CoreDump::read_some(uint64_t address, size_t size) const {
  std::vector<uint8_t> bytes;
  while (bytes.size() < size) {
    const Bytes piece = bytes_at(address + bytes.size()).clip(0, size - bytes.size());
    if (piece.empty()) {
      break;
    }
    bytes.insert(bytes.end(), piece.span().begin(), piece.span().end());
  }
  return bytes;
}

} // namespace r2rscope

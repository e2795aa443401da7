#include "linux/perf/jit_code.h"

#include "base/digest.h"
#include "base/escape.h"
#include "base/readers.h"
#include "formats/elf/elf_writer.h"
#include "linux/process/image_file.h"
#include "os/input_file.h"

#include <re2/re2.h>

#include <algorithm>

namespace r2rscope::perf {
namespace {

struct DumpedBody {
  uint64_t address = 0;
  std::string_view name;
  uint64_t size = 0;
  /// The runtime leaves it out for a block of stubs.
  Bytes code;
};

/// Linux's jitdump-specification.txt. The last record may be half written.
std::vector<DumpedBody> read_dumped_bodies(Bytes file) {
  constexpr uint32_t code_load = 0;
  constexpr size_t record_header_size = 16;
  if (!file.starts_with("DTiJ")) {
    file.fail(0, "lacks its signature");
  }
  std::vector<DumpedBody> bodies;
  for (Bytes rest = file.from(file.read<uint32_t>(8));
       rest.size() >= record_header_size && rest.read<uint32_t>(4) <= rest.size();) {
    const Bytes record = rest.slice(0, rest.read<uint32_t>(4));
    record.require(0, record_header_size);
    if (record.read<uint32_t>(0) == code_load) {
      const std::string_view name = record.c_string(56);
      const auto size = record.read<uint64_t>(40);
      bodies.push_back({record.read<uint64_t>(32), name, size, record.clip(56 + name.size() + 1, size)});
    }
    rest = rest.from(record.size());
  }
  return bodies;
}

constexpr uint64_t text_start = 0x1000;

/// Each body's address is its offset in the file, whose code ends at `text_end`.
void write_stand_in(Output& out, std::span<const DumpedBody> bodies, uint64_t text_end, uint16_t machine,
                    const BuildId& id) {
  elf::File file(elf::FileType::shared, sizeof(uint64_t), machine, 0);
  const uint32_t text = file.add({.name = ".text",
                                  .flags = elf::section_flag::allocated | elf::section_flag::executable,
                                  .address = text_start,
                                  .offset = text_start,
                                  .written = text_end - text_start});
  file.add(elf::Segment{elf::SegmentType::load, true, text_start, text_start, text_end - text_start});
  dwarf::Buffer symbols;
  dwarf::Buffer names;
  file.encode(symbols, elf::Symbol{});
  names.byte(0);
  for (const DumpedBody& body : bodies) {
    out.write_at(body.address, body.code.chars());
    file.encode(symbols, {names.size(), body.address, body.size, text, elf::Symbol::Kind::local_function});
    names.c_string(concat(Escaped{body.name}));
  }
  const dwarf::Buffer note = elf::build_id_note(id);
  file.add({.name = ".note.gnu.build-id", .type = elf::SectionType::note, .alignment = 4, .parts = {note.bytes()}});
  const uint32_t strings = file.add({.name = ".strtab", .type = elf::SectionType::strings, .parts = {names.bytes()}});
  file.add({.name = ".symtab",
            .type = elf::SectionType::symbols,
            .alignment = 8,
            .link = strings,
            .info = static_cast<uint32_t>(bodies.size() + 1),
            .entry_size = file.symbol_size(),
            .parts = {symbols.bytes()}});
  file.write(out);
}

} // namespace

void JitCode::find_names(uint32_t pid, const CompanionStore& store, Diagnostics& diagnostics) {
  if (heaps_.all().empty()) {
    return;
  }
  succeeds([&] { read_perf_map(pid); });
  if (Diagnostics of_dump; !jitdump_.empty() && !of_dump.attempt([&] { read_jitdump(store); })) {
    diagnostics.absorb(of_dump, jitdump_.native());
  }
}

void JitCode::read_perf_map(uint32_t pid) {
  static const RE2 line(R"((?m)^(?:0x)?([[:xdigit:]]+) (?:0x)?([[:xdigit:]]+) .)", RE2::Latin1);
  const std::filesystem::path path = concat("/tmp/perf-", pid, ".map");
  std::error_code missing;
  has_map_ = std::filesystem::is_regular_file(path, missing);
  const InputFile map = has_map_ ? InputFile::open(path) : InputFile();
  re2::StringPiece rest(map.bytes().chars());
  for (uint64_t start = 0, size = 0; RE2::FindAndConsume(&rest, line, RE2::Hex(&start), RE2::Hex(&size));) {
    listed_.add(start, start + std::min(size, ~start));
  }
}

void JitCode::read_jitdump(const CompanionStore& store) {
  const InputFile dump = InputFile::open(jitdump_);
  std::vector<DumpedBody> bodies = read_dumped_bodies(dump.bytes().as("jitdump"));
  std::erase_if(bodies, [&](const DumpedBody& body) {
    return body.size == 0 || !heaps_.find(body.address) ||
           heaps_.find(body.address) != heaps_.find(body.address + body.size - 1);
  });
  if (std::ranges::all_of(bodies, [&](const DumpedBody& body) { return listed_.find(body.address).has_value(); })) {
    return;
  }

  StandIn file{jitdump_.native() + " (code)"};
  uint64_t end = text_start;
  for (const auto& [start, heap_end] : heaps_.all()) {
    file.offsets[start] = end;
    end += std::min<uint64_t>(heap_end - start, UINT32_MAX);
  }
  if (end > UINT32_MAX) {
    fail(Problem::limit, "the process's JIT code is past the limit of 4 GiB");
  }
  AddressRanges dumped;
  ByteWriter contents;
  for (DumpedBody& body : bodies) {
    dumped.add(body.address, body.address + body.size);
    body.address = file.offset_of(body.address);
    contents.write(body.address);
    contents.append(body.name);
    contents.append(body.code.span());
  }
  std::ranges::copy(digest_of(DigestKind::sha1, contents.bytes()), file.id.begin());
  store.put_private("jit", file.id,
                    [&](Output& out) { write_stand_in(out, bodies, end, dump.bytes().read<uint16_t>(12), file.id); });
  has_map_ = true;
  listed_ = std::move(dumped);
  stand_in_ = std::move(file);
}

uint64_t JitCode::StandIn::offset_of(uint64_t address) const {
  const auto& [start, offset] = *std::prev(offsets.upper_bound(address));
  return offset + (address - start);
}

JitCode::Naming JitCode::naming_of(uint64_t address) const {
  if (!heaps_.find(address)) {
    return Naming::not_jit_code;
  }
  if (!has_map_) {
    return Naming::no_map;
  }
  return listed_.find(address) ? Naming::listed : Naming::not_listed;
}

} // namespace r2rscope::perf

#include "formats/pe/il_file_writer.h"

#include "base/writers.h"

namespace r2rscope {

std::vector<uint8_t> encode_il_file(std::span<const uint8_t> bodies, std::span<const uint8_t> metadata) {
  using namespace std::string_view_literals;
  constexpr uint32_t file_alignment = 0x200;
  constexpr uint32_t section_rva = raw(written_il_rva) - sizeof(CliHeader);
  constexpr uint32_t directory_count = 16;
  if (bodies.size() + metadata.size() > INT32_MAX / 2) {
    fail(Problem::limit, "the assembly to write is too large for a PE file");
  }
  const auto metadata_offset = static_cast<uint32_t>(sizeof(CliHeader) + align_up(bodies.size(), 4));
  const auto size = static_cast<uint32_t>(metadata_offset + metadata.size());
  const uint32_t stored_size = align_up(size, file_alignment);

  ByteWriter out;
  const auto halves = [&](std::initializer_list<uint16_t> values) {
    std::ranges::for_each(values, [&](uint16_t value) { out.write(value); });
  };
  const auto words = [&](std::initializer_list<uint32_t> values) {
    std::ranges::for_each(values, [&](uint32_t value) { out.write(value); });
  };

  out.append("MZ");
  out.zeros(0x3a);
  words({0x40});
  out.append("PE\0\0"sv);
  halves({0x14c, 1});                                // The machine, and the count of sections.
  words({0, 0, 0});                                  // No time and no symbols.
  halves({0xe0, 0x2022, 0x10b, 0});                  // The next header's size; a library; PE32.
  words({stored_size, 0, 0, 0, section_rva, 0});     // Sizes and addresses of code and data.
  words({0x1000'0000, section_rva, file_alignment}); // The base, and alignments.
  halves({4, 0, 0, 0, 4, 0, 0, 0});                  // Versions.
  words({section_rva + align_up(size, section_rva), file_alignment, 0});
  halves({3, 0x8540});                                               // For the console; the usual protections.
  words({0x10'0000, 0x1000, 0x10'0000, 0x1000, 0, directory_count}); // The stack and the heap.
  for (uint32_t index = 0; index < directory_count; ++index) {
    const bool is_cli = index == static_cast<uint32_t>(PeDirectory::cli);
    out.write(is_cli ? RvaRange{Rva{section_rva}, sizeof(CliHeader)} : RvaRange{});
  }
  out.append(".text\0\0\0"sv);
  words({size, section_rva, stored_size, file_alignment, 0, 0, 0, 0x6000'0020});
  out.align(file_alignment);

  out.write(CliHeader{.size = sizeof(CliHeader),
                      .runtime_major = 2,
                      .runtime_minor = 5,
                      .metadata = {Rva{section_rva + metadata_offset}, static_cast<uint32_t>(metadata.size())},
                      .flags = CliHeader::il_only});
  out.append(bodies);
  out.align(4);
  out.append(metadata);
  out.align(file_alignment);
  return out.take();
}

} // namespace r2rscope

#include "export/own_files.h"

#include "base/diagnostics.h"
#include "formats/elf/elf_file.h"
#include "os/input_file.h"

namespace r2rscope {

std::string_view spare_all_but_companions(const InputFile& existing) {
  const Bytes file = existing.bytes();
  bool is_ours = false;
  succeeds([&] {
    // That of an image with no code has no debug info either.
    is_ours =
        ElfFile::has_signature(file) && (!ElfFile(file).has_section(".text") ||
                                         file.chars().rfind(concat(producer_name, '\0')) != std::string_view::npos);
  });
  return is_ours ? "" : "not a companion that r2rscope wrote";
}

std::string_view spare_all_but_il_listings(const InputFile& existing) {
  const std::string_view text = existing.bytes().chars();
  const bool is_ours = text.starts_with("// 0x06") && text.find("\nIL_0000: ") == text.find('\n');
  return is_ours ? "" : "not an IL listing that r2rscope wrote";
}

std::string_view spare_all_but_perf_maps(const InputFile& existing) {
  return existing.bytes().starts_with("FFFFFFFF 00 ") ? "" : "not a perf map";
}

} // namespace r2rscope

#include "model/source_files.h"

#include "base/ascii.h"
#include "base/digest.h"
#include "base/escape.h"
#include "base/limits.h"
#include "base/text_input.h"
#include "os/files.h"
#include "os/output_file.h"
#include "os/path.h"

#include <algorithm>
#include <array>
#include <utility>

namespace r2rscope {
namespace {

namespace fs = std::filesystem;

bool has_checksum(const Document& document, std::span<const uint8_t> contents) {
  return document.hash && std::ranges::equal(digest_of(*document.hash, contents), document.checksum.span());
}

/// Version control and editors change line endings and marks, and leave the text as it was.
bool was_compiled_in_another_form(const Document& document, std::string_view text) {
  for (const std::string_view ending : {"\n", "\r\n"}) {
    std::vector<uint8_t> marked(utf8_mark.begin(), utf8_mark.end());
    char previous = 0;
    for (const char character : text) {
      if (character != '\r' && character != '\n') {
        marked.push_back(static_cast<uint8_t>(character));
      } else if (character == '\r' || previous != '\r') {
        marked.insert(marked.end(), ending.begin(), ending.end());
      }
      previous = character;
    }
    if (has_checksum(document, marked) || has_checksum(document, std::span(marked).subspan(utf8_mark.size()))) {
      return true;
    }
  }
  return false;
}

std::string read_checked_source(const Document& document, const fs::path& path) {
  const uintmax_t size = size_of_file(path);
  if (size > limits::source_size) {
    fail(Problem::limit, "is larger than the limit of ", limits::source_size >> 20, " MiB");
  }
  // The system's own files claim to be empty, and reading some of them never ends.
  const InputFile file = size > 0 ? InputFile::open(path == "-" ? "./-" : path) : InputFile();
  std::string text = decode_text(file.bytes());
  if (!has_checksum(document, file.bytes().span()) && !was_compiled_in_another_form(document, text)) {
    fail(Problem::reference, "has another checksum than the file that was compiled");
  }
  protect_input(path);
  return text;
}

std::string with_slashes(std::string_view path) {
  std::string changed(path);
  std::ranges::replace(changed, '\\', '/');
  return changed;
}

/// Shortest first.
void add_endings(const fs::path& folder, std::string_view path, std::vector<fs::path>& paths) {
  constexpr size_t most_endings = 64;
  size_t start = path.size();
  for (size_t count = 0; count < most_endings && start != 0 && start != std::string_view::npos; ++count) {
    start = path.rfind('/', start - 1);
    paths.push_back(folder / fs::path(path.substr(start + 1)).relative_path());
  }
}

size_t line_break_size(std::string_view text) {
  constexpr auto breaks =
      std::to_array<std::string_view>({"\r\n", "\r", "\n", "\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9"});
  const auto* found = std::ranges::find_if(breaks, [&](std::string_view each) { return text.starts_with(each); });
  return found != breaks.end() ? found->size() : 0;
}

} // namespace

SourceText::SourceText(std::string text) : text_(std::move(text)) {
  const auto size = static_cast<uint32_t>(text_.size());
  uint32_t start = 0;
  for (uint32_t at = 0; at < size;) {
    const bool is_plain = text_[at] >= ' ' && text_[at] <= '~';
    if (const size_t ending = is_plain ? 0 : line_break_size(std::string_view(text_).substr(at)); ending > 0) {
      lines_.push_back({start, at - start});
      start = at += static_cast<uint32_t>(ending);
    } else {
      ++at;
    }
  }
  lines_.push_back({start, size - start});
}

std::optional<std::string_view> SourceText::line(uint32_t number) const {
  if (number - 1 >= lines_.size()) {
    return std::nullopt;
  }
  return std::string_view(text_).substr(lines_[number - 1].offset, lines_[number - 1].size);
}

std::vector<fs::path> SourceFiles::candidates(const Document& document) const {
  const std::string path = with_slashes(document.path);
  std::vector<fs::path> paths;
  for (const SourceMapping& mapping : mappings_) {
    if (mapping.prefix.empty()) {
      add_endings(mapping.folder, path, paths);
    } else if (lower_case(path).starts_with(lower_case(with_slashes(mapping.prefix)))) {
      const fs::path rest = fs::path(path.substr(mapping.prefix.size())).relative_path();
      paths.push_back(rest.empty() ? mapping.folder : mapping.folder / rest);
    }
  }
  paths.emplace_back(document.path);
  add_endings(".", path, paths);
  return paths;
}

std::string SourceFiles::read(const PortablePdb& pdb, const Document& document) const {
  if (const std::optional<std::vector<uint8_t>> embedded = pdb.embedded_source(document)) {
    return decode_text(Bytes(*embedded));
  }
  if (!document.hash) {
    fail(Problem::reference, "the PDB has no SHA-1 or SHA-256 checksum to know it by");
  }
  std::string rejected;
  for (const fs::path& path : candidates(document)) {
    try {
      if (is_plain_file(path)) {
        return read_checked_source(document, path);
      }
    } catch (const Error& error) {
      rejected = rejected.empty() ? concat(Escaped{text_of(path)}, ": ", error.what()) : rejected;
    }
  }
  fail(Problem::reference, rejected.empty() ? "it was not found; pass its tree with --source-map" : rejected);
}

const SourceText* SourceFiles::find(const PortablePdb& pdb, const Document& document, Diagnostics& diagnostics) {
  if (bytes_kept_ > limits::source_size && !entries_.contains(&document)) {
    entries_.clear();
    bytes_kept_ = 0;
  }
  const auto [found, is_new] = entries_.try_emplace(&document);
  Entry& entry = found->second;
  try {
    bytes_kept_ += is_new ? entry.text.emplace(read(pdb, document)).size() : 0;
  } catch (const Error& error) {
    entry.failure = {error.problem(), concat("source ", Escaped{document.path}, " is not shown: ", error.what())};
  }
  if (!entry.text) {
    diagnostics.add(entry.failure.problem, entry.failure.message);
    return nullptr;
  }
  return &*entry.text;
}

} // namespace r2rscope

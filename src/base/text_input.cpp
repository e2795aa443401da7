#include "base/text_input.h"

#include "base/descriptor.h"
#include "base/limits.h"
#include "base/output_file.h"

#include <utf8/checked.h>

#include <algorithm>
#include <iterator>

namespace r2rscope {
namespace {

constexpr std::string_view utf16_little_mark = "\xff\xfe";
constexpr std::string_view utf16_big_mark = "\xfe\xff";

Bytes bytes_of(std::string_view text) { return Bytes({reinterpret_cast<const uint8_t*>(text.data()), text.size()}); }

bool is_utf16(Bytes bytes) { return bytes.starts_with(utf16_little_mark) || bytes.starts_with(utf16_big_mark); }

/// Appends what standard input has ready. False at its end.
bool read_more_input(std::string& buffer) {
  constexpr size_t step = size_t{1} << 16;
  const size_t size = buffer.size();
  buffer.resize(size + step);
  ssize_t count = 0;
  while ((count = ::read(STDIN_FILENO, &buffer[size], step)) < 0) {
    if (errno != EINTR) {
      fail_system_call(Problem::input, "cannot read standard input");
    }
  }
  buffer.resize(size + static_cast<size_t>(count));
  return count > 0;
}

/// Returns how much of `text` was whole lines.
size_t visit_lines(std::string_view text, const std::function<void(std::string_view)>& visit) {
  const auto is_break = [](char each) { return each == '\n' || each == '\r'; };
  const auto* start = text.begin();
  for (const auto* end = start; (end = std::find_if(start, text.end(), is_break)) != text.end(); start = end + 1) {
    std::string_view line(start, end);
    // On any line, since files that are joined keep their marks.
    line.remove_prefix(line.starts_with(utf8_mark) ? utf8_mark.size() : 0);
    if (const size_t first = line.find_first_not_of(" \t"); first != std::string_view::npos) {
      visit(line.substr(first, line.find_last_not_of(" \t") + 1 - first));
    }
  }
  return static_cast<size_t>(start - text.begin());
}

} // namespace

std::string decode_text(Bytes bytes) {
  if (!is_utf16(bytes)) {
    return std::string(bytes.chars().substr(bytes.starts_with(utf8_mark) ? utf8_mark.size() : 0));
  }
  const int rotation = bytes.starts_with(utf16_big_mark) ? 8 : 0;
  std::u16string units;
  for (size_t index = 1; index < bytes.count<uint16_t>(); ++index) {
    units.push_back(std::rotl(bytes.element<uint16_t>(index), rotation));
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    fail(Problem::damaged, "the text starts as UTF-16 does, but has half of a surrogate pair");
  }
  return text;
}

void for_each_input_line(const std::function<void(std::string_view)>& visit,
                         const std::function<void()>& before_waiting) {
  protect_input("-");
  std::string buffer;
  while (read_more_input(buffer)) {
    // UTF-16 comes from files, so nobody waits for an answer.
    const bool is_read_whole = is_utf16(bytes_of(buffer));
    if (!is_read_whole) {
      buffer.erase(0, visit_lines(buffer, visit));
      before_waiting();
    }
    if (const size_t limit = is_read_whole ? limits::streamed_input : limits::input_line; buffer.size() > limit) {
      fail(Problem::limit, is_read_whole ? "" : "a line of ", "standard input is longer than the limit of ",
           limit >> 20, " MiB");
    }
  }
  visit_lines(decode_text(bytes_of(buffer)) + '\n', visit);
}

} // namespace r2rscope

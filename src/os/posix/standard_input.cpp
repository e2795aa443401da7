#include "os/standard_input.h"

#include "base/limits.h"
#include "base/text_input.h"
#include "os/output_file.h"
#include "os/posix/descriptor.h"

#include <algorithm>

namespace r2rscope {
namespace {

Bytes bytes_of(std::string_view text) { return Bytes({reinterpret_cast<const uint8_t*>(text.data()), text.size()}); }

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

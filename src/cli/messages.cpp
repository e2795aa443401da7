#include "cli/messages.h"

#include "base/escape.h"
#include "os/environment.h"

#include <atomic>
#include <cstdio>

namespace r2rscope::cli {
namespace {

enum class LastLine : uint8_t { empty, progress, unfinished_result };

std::atomic<LastLine> last_line = LastLine::empty; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void print_raw(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

void erase_progress() {
  if (LastLine expected = LastLine::progress; last_line.compare_exchange_strong(expected, LastLine::empty)) {
    print_raw("\r\x1b[K");
  }
}

} // namespace

void print_message(std::string_view message) {
  erase_progress();
  print_raw(concat("r2rscope: ", Escaped{message}, '\n'));
}

Exit print_diagnostics(const Diagnostics& diagnostics, Exit otherwise) {
  for (const Diagnostic& diagnostic : diagnostics.list()) {
    print_message(diagnostic.message);
  }
  return diagnostics.empty() ? otherwise : Exit::trouble;
}

ProgressLine::~ProgressLine() { erase_progress(); }

void ProgressLine::operator()(std::string_view doing, uint64_t done, uint64_t total) {
  using namespace std::chrono_literals;
  static const bool redraws = can_show_progress();
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < (redraws ? 200ms : 2000ms) || last_line == LastLine::unfinished_result) {
    return;
  }
  last_ = now;
  const std::string text = concat(doing, ": ", done * 100 / total, '%');
  if (redraws) {
    print_raw(concat("\rr2rscope: ", text, "\x1b[K"));
    last_line = LastLine::progress;
  } else if (logs_) {
    print_message(text);
  }
}

void TerminalOutput::write(std::string_view bytes) {
  if (!bytes.empty()) {
    erase_progress();
    terminal_.write(bytes);
    last_line = bytes.ends_with('\n') ? LastLine::empty : LastLine::unfinished_result;
  }
}

} // namespace r2rscope::cli

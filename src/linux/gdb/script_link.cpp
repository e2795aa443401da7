#include "linux/gdb/script_link.h"

#include "base/escape.h"
#include "linux/gdb/debugger_store.h"
#include "linux/gdb/session.h"
#include "os/path.h"
#include "os/posix/descriptor.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <sstream>

namespace r2rscope {
namespace {

std::vector<uint8_t> ask_gdb(const std::string& question) {
  size_t size = 0;
  std::cout << question << '\n' << std::flush;
  (std::cin >> size).ignore();
  std::string answer(size, '\0');
  std::cin.read(answer.data(), static_cast<std::streamsize>(size));
  return {answer.begin(), answer.end()};
}

std::vector<uint8_t> ask_for_memory(uint64_t address, size_t size) {
  if (std::vector<uint8_t> bytes = ask_gdb(concat("memory ", address, ' ', size)); !bytes.empty()) {
    return bytes;
  }
  // gdb gives all or nothing, and the last page may not be mapped.
  const uint64_t last_page = (address + size - 1) & ~uint64_t{0xfff};
  return last_page > address ? ask_gdb(concat("memory ", address, ' ', last_page - address)) : std::vector<uint8_t>();
}

std::optional<uint64_t> ask_for_register(std::string_view name) {
  const std::vector<uint8_t> bytes = ask_gdb(concat("register ", name));
  return bytes.empty() ? std::nullopt : std::optional(Bytes(bytes).read<uint64_t>(0));
}

std::string ask_to_run(std::string_view command) {
  return std::string(Bytes(ask_gdb(concat("run ", command))).chars());
}

void answer_refresh(GdbSession& session) {
  Diagnostics diagnostics;
  for (const LoadedImage& image : session.refresh(diagnostics)) {
    std::cout << "load " << image.base << ' ' << text_of(image.companion) << '\n';
  }
  for (const auto& [start, end] : session.take_unwritable_code()) {
    std::cout << concat("unwritable ", Hex{start, 16}, ' ', Hex{end, 16}, '\n');
  }
  for (const Diagnostic& diagnostic : diagnostics.list()) {
    std::cout << concat("say ", Escaped{diagnostic.message}, '\n');
  }
}

void answer_unwind(GdbSession& session, uint64_t address, unsigned level) {
  if (const std::optional<CallerFrame> caller = session.unwind(address, level == 0)) {
    std::cout << "frame " << caller->frame_address << ' ' << caller->function << '\n';
    for (const auto& [name, value] : caller->registers) {
      std::cout << "saved " << name << ' ' << value << '\n';
    }
  }
}

} // namespace

void become_gdb(std::span<const std::string> arguments) {
  // No method is known until its image is loaded, so a breakpoint must be able to wait.
  std::vector<std::string> words{"gdb",
                                 "-ix",
                                 debugger_store().put("r2rscope_gdb.py", gdb_script()),
                                 "-iex",
                                 "set r2rscope-program " + text_of(own_program()),
                                 "-iex",
                                 "set breakpoint pending on"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  ::execvp(pointers.front(), pointers.data());
  fail_system_call(Problem::input, "cannot start gdb");
}

void serve_gdb_script(const std::string& root) {
  GdbSession session({ask_for_memory, ask_for_register, ask_to_run}, {root, debugger_store()});
  for (std::string line; std::getline(std::cin, line); std::cout << "done\n" << std::flush) {
    std::istringstream words(line);
    std::string request;
    uint64_t address = 0;
    unsigned level = 0;
    words >> request >> address >> level;
    request == "refresh" ? answer_refresh(session) : answer_unwind(session, address, level);
  }
}

} // namespace r2rscope

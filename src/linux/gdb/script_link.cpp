#include "linux/gdb/script_link.h"

#include "base/escape.h"
#include "linux/gdb/debugger_store.h"
#include "linux/gdb/session.h"
#include "os/path.h"
#include "os/posix/descriptor.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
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

void answer_images(GdbSession& session, Diagnostics& diagnostics) {
  for (const LoadedImage& image : session.refresh(diagnostics)) {
    std::cout << "load " << image.base << ' ' << text_of(image.companion) << '\n';
  }
  for (const auto& [start, end] : session.take_unwritable_code()) {
    std::cout << concat("unwritable ", Hex{start, 16}, ' ', Hex{end, 16}, '\n');
  }
}

void answer_with(const SymbolFileChanges& changes) {
  for (const std::filesystem::path& path : changes.removed) {
    std::cout << "unload " << text_of(path) << '\n';
  }
  if (!changes.added.empty()) {
    std::cout << "load 0 " << text_of(changes.added) << '\n';
  }
}

void answer_unwind(GdbSession& session, uint64_t address, bool is_innermost) {
  if (const std::optional<CallerFrame> caller = session.unwind(address, is_innermost)) {
    std::cout << "frame " << caller->frame_address << ' ' << caller->function << '\n';
    for (const auto& [name, value] : caller->registers) {
      std::cout << "saved " << name << ' ' << value << '\n';
    }
  }
}

void answer(GdbSession& session, const std::string& line, Diagnostics& diagnostics) {
  std::istringstream words(line);
  std::string request;
  uint64_t number = 0;
  std::string rest;
  std::getline(words >> request >> number >> std::ws, rest);
  if (request == "images") {
    answer_images(session, diagnostics);
  } else if (request == "bodies") {
    answer_with(session.add_bodies(diagnostics));
  } else if (request == "body") {
    answer_with(session.add_body(number, diagnostics));
  } else if (request == "names") {
    for (const std::string& name : session.names_at(number)) {
      std::cout << "name " << name << '\n';
    }
  } else if (request == "end") {
    if (const std::optional<uint32_t> end = session.method_end(rest, static_cast<uint32_t>(number))) {
      std::cout << "line " << *end << '\n';
    }
  } else {
    answer_unwind(session, number, rest == "0");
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
  // If gdb ends in the middle of a request, there are still files to remove.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  GdbSession session({ask_for_memory, ask_for_register, ask_to_run}, root);
  for (std::string line; std::getline(std::cin, line); std::cout << "done\n" << std::flush) {
    Diagnostics diagnostics;
    diagnostics.attempt([&] { answer(session, line, diagnostics); });
    for (const Diagnostic& diagnostic : diagnostics.list()) {
      std::cout << concat("say ", Escaped{diagnostic.message}, '\n');
    }
  }
}

} // namespace r2rscope

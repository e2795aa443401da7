#include "linux/jit/tracee.h"

#include "base/diagnostics.h"
#include "os/input_file.h"
#include "os/posix/descriptor.h"

#include <elf.h>
#include <re2/re2.h>
#include <unistd.h>

#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <sstream>
#include <utility>

namespace r2rscope {

namespace {

void move_registers(int thread, decltype(PTRACE_GETREGSET) direction, user_regs_struct& registers) {
  iovec buffer{&registers, sizeof registers};
  if (::ptrace(direction, thread, NT_PRSTATUS, &buffer) != 0) {
    fail_system_call(Problem::input, "cannot set the program up");
  }
}

} // namespace

bool trace(int request, int thread, long data) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  return ::syscall(SYS_ptrace, long{request}, long{thread}, 0L, data) == 0;
}

user_regs_struct registers_of(int thread) {
  user_regs_struct registers{};
  move_registers(thread, PTRACE_GETREGSET, registers);
  return registers;
}

void set_registers(int thread, user_regs_struct registers) { move_registers(thread, PTRACE_SETREGSET, registers); }

InitialStack::InitialStack(const ProcessMemory& memory, uint64_t address) {
  const auto next = [&] { return memory.read<uint64_t>(std::exchange(address, address + sizeof(uint64_t))); };
  arguments.push_back(next());
  for (std::vector<uint64_t>* list : {&arguments, &variables}) {
    while (list->emplace_back(next()) != 0) {
    }
  }
  for (uint64_t kind = 1; kind != AT_NULL; auxiliary.push_back(next())) {
    kind = auxiliary.emplace_back(next());
  }
}

uint64_t InitialStack::auxiliary_value(uint64_t kind) const {
  for (size_t index = 0; index < auxiliary.size(); index += 2) {
    if (auxiliary[index] == kind) {
      return auxiliary[index + 1];
    }
  }
  return 0;
}

ByteWriter InitialStack::encode() const {
  ByteWriter bytes;
  for (const std::vector<uint64_t>* list : {&arguments, &variables, &auxiliary}) {
    std::ranges::for_each(*list, [&](uint64_t word) { bytes.write(word); });
  }
  return bytes;
}

bool repeat_privileged_exec([[maybe_unused]] int process) {
#ifdef __x86_64__
  struct stat program{};
  if (::geteuid() == 0 || ::stat(concat("/proc/", process, "/exe").c_str(), &program) != 0 ||
      (program.st_mode & (S_ISUID | S_ISGID)) == 0) {
    return false;
  }
  return succeeds([&] {
    const ProcessMemory memory(process, ProcessMemory::Access::write);
    user_regs_struct registers = registers_of(process);
    const InitialStack stack(memory, registers.rsp);
    registers.rdi = stack.auxiliary_value(AT_EXECFN);
    registers.rsi = registers.rsp + sizeof(uint64_t);
    registers.rdx = registers.rsp + (stack.arguments.size() * sizeof(uint64_t));
    // mov eax, SYS_execve; syscall; ud2
    memory.write(registers.rip, std::string_view("\xb8\x3b\0\0\0\x0f\x05\x0f\x0b", 9));
    set_registers(process, registers);
  });
#else
  return false;
#endif
}

std::vector<std::string> read_strings(const std::filesystem::path& file) {
  std::vector<std::string> strings;
  succeeds([&] {
    std::istringstream text{std::string(InputFile::open(file).bytes().chars())};
    for (std::string each; std::getline(text, each, '\0');) {
      strings.push_back(each);
    }
  });
  return strings;
}

ThreadStatus ThreadStatus::of(int thread) {
  static const RE2 fields(R"((?s)\nTgid:\s(\d+).*\nPPid:\s(\d+).*\nSigIgn:\s(\w+)\nSigCgt:\s(\w+))", RE2::Latin1);
  ThreadStatus status;
  succeeds([&] {
    uint64_t ignored = 0;
    RE2::PartialMatch(InputFile::open(concat("/proc/", thread, "/status")).bytes().chars(), fields, &status.process,
                      &status.parent, RE2::Hex(&ignored), RE2::Hex(&status.handled_signals));
    status.handled_signals |= ignored;
  });
  return status;
}

} // namespace r2rscope

#pragma once

// What the file classes share of POSIX.

#include "base/error.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace r2rscope {

/// Throws for the system call that just failed.
[[noreturn]] inline void fail_system_call(Problem problem, std::string_view doing) {
  fail(problem, doing, ": ", std::generic_category().message(errno));
}

class Descriptor {
public:
  Descriptor(int number, Problem problem, std::string_view doing) : number_(number) {
    if (number < 0) {
      fail_system_call(problem, doing);
    }
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor(Descriptor&&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() { ::close(number_); }

  int number() const { return number_; }

private:
  int number_;
};

} // namespace r2rscope

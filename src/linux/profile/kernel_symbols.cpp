#include "linux/profile/kernel_symbols.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>

namespace r2rscope {

KernelSymbols::KernelSymbols() : text_((std::ostringstream() << std::ifstream("/proc/kallsyms").rdbuf()).str()) {
  // A line is such as `ffffffff81000000 T _stext`.
  constexpr size_t digits = 16;
  constexpr size_t name_column = 19;
  for (size_t at = 0; at + name_column < text_.size(); at = std::min(text_.find('\n', at), text_.size()) + 1) {
    uint64_t address = 0;
    std::from_chars(&text_[at], &text_[at + digits], address, 16);
    if (address != 0 && std::string_view("tTwW").find(text_[at + digits + 1]) != std::string_view::npos) {
      symbols_.push_back({address, at + name_column});
    }
  }
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
}

std::string_view KernelSymbols::name_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  if (after == symbols_.begin()) {
    return "[kernel]";
  }
  const std::string_view rest = std::string_view(text_).substr(after[-1].name);
  return rest.substr(0, rest.find_first_of("\t\n"));
}

} // namespace r2rscope

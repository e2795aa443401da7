#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace r2rscope {

/// From /proc/kallsyms, which gives addresses only to those whom kernel.kptr_restrict allows.
class KernelSymbols {
public:
  KernelSymbols();

  /// `[kernel]` if it has no name.
  std::string_view name_at(uint64_t address) const;

private:
  struct Symbol {
    uint64_t address = 0;
    /// Where its name starts in `text_`.
    size_t name = 0;
  };

  std::string text_;
  /// By address.
  std::vector<Symbol> symbols_;
};

} // namespace r2rscope

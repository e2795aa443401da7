#pragma once

// A PE file's base relocations, which alone tell an absolute address in 32-bit code from a number like it.

#include "base/address_map.h"

#include <unordered_map>
#include <vector>

namespace r2rscope {

/// Reads a page's entries when they are first needed. Not shared between threads.
class Relocations {
public:
  /// Uses the blocks before any damage.
  explicit Relocations(const AddressMap& addresses);

  /// Throws if the table is damaged.
  static void check(const AddressMap& addresses);

  /// Appends, in order, where in `range` a 32-bit address starts.
  void find(RvaRange range, std::vector<Rva>& found);

private:
  struct Block {
    Rva page{};
    Bytes entries;
  };

  static void read_blocks(const AddressMap& addresses, std::vector<Block>& blocks);
  const std::vector<Rva>& in_page(Rva page);

  /// By page.
  std::vector<Block> blocks_;
  std::unordered_map<Rva, std::vector<Rva>> pages_;
};

} // namespace r2rscope

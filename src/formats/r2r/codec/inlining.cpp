#include "formats/r2r/codec/inlining.h"

#include "formats/r2r/codec/native_format.h"

namespace r2rscope {
namespace {

/// Entries do not share their lists, so the section's size bounds them all together.
class NumberBudget {
public:
  explicit NumberBudget(Bytes section) : section_(section), left_(section.size() * 2) {}

  uint32_t take(uint32_t count) {
    if (count > left_) {
      section_.fail(0, "lists more methods than its bytes can hold");
    }
    left_ -= count;
    return count;
  }

private:
  Bytes section_;
  size_t left_;
};

/// An entry of the two hashed forms: a count of numbers, and then the numbers.
class NumberSequence {
public:
  NumberSequence(ByteReader reader, NumberBudget& budget)
      : reader_(reader), left_(budget.take(read_native_unsigned(reader_))) {}

  bool at_end() const { return left_ == 0; }

  uint32_t next() {
    if (left_-- == 0) {
      reader_.fail("has an entry that ends too soon");
    }
    return read_native_unsigned(reader_);
  }

  /// A row, or a step from `previous`, whose low bit says that a module follows.
  InlinedMethod flagged_row(uint32_t previous, std::optional<ModuleIndex> usual_module) {
    const uint32_t stored = next();
    return {false, previous + (stored >> 1), (stored & 1) != 0 ? ModuleIndex{next()} : usual_module};
  }

private:
  ByteReader reader_;
  uint32_t left_;
};

template <class Read> std::vector<Inlining> decode_hashed(Bytes section, const Read& read) {
  NumberBudget budget(section);
  std::vector<Inlining> all;
  for (const uint32_t entry : native_hashtable_entries(section)) {
    NumberSequence numbers(ByteReader(section, entry), budget);
    read(numbers, all.emplace_back());
  }
  return all;
}

} // namespace

std::vector<Inlining> decode_inlining(Bytes section) {
  struct Entry {
    uint32_t inlinee;
    uint32_t list;
  };
  ByteReader reader(section);
  const Bytes index = reader.take(reader.read<uint32_t>());
  NumberBudget budget(section);
  std::vector<Inlining> all(index.count<Entry>());
  for (size_t each = 0; each < all.size(); ++each) {
    const auto entry = index.element<Entry>(each);
    all[each].inlinee.index = entry.inlinee;
    NibbleReader list(section.from(reader.position() + entry.list));
    uint32_t row = 0;
    for (uint32_t count = budget.take(list.number()); count > 0; --count) {
      all[each].inliners.push_back({false, row += list.number(), {}});
    }
  }
  return all;
}

std::vector<Inlining> decode_inlining2(Bytes section) {
  return decode_hashed(section, [](NumberSequence& numbers, Inlining& entry) {
    entry.inlinee = numbers.flagged_row(0, {});
    for (uint32_t row = 0; !numbers.at_end(); row = entry.inliners.back().index) {
      entry.inliners.push_back(numbers.flagged_row(row, {}));
    }
  });
}

std::vector<Inlining> decode_cross_module_inlining(Bytes section, bool multi_module) {
  return decode_hashed(section, [multi_module](NumberSequence& numbers, Inlining& entry) {
    const uint32_t first = numbers.next();
    entry.inlinee = {(first & 1) != 0, first >> 2, {}};
    if (multi_module && !entry.inlinee.is_cell) {
      entry.inlinee.module = ModuleIndex{numbers.next()};
    }
    // These are documented as steps, but the compiler writes each index whole.
    for (uint32_t cells = (first & 2) != 0 ? numbers.next() : 0; cells > 0; --cells) {
      entry.inliners.push_back({true, numbers.next(), {}});
    }
    for (uint32_t row = 0; !numbers.at_end(); row = entry.inliners.back().index) {
      entry.inliners.push_back(multi_module ? numbers.flagged_row(row, entry.inlinee.module)
                                            : InlinedMethod{false, row + numbers.next(), {}});
    }
  });
}

} // namespace r2rscope

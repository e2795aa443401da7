#pragma once

#include "base/address_map.h"
#include "base/text.h"
#include "model/references.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace r2rscope {

/// What is compared of the name of something that code refers to.
struct ComparableName {
  /// Never 0.
  uint64_t wording = 0;
  /// The hash of the exact name of the lambda or local function in it, or 0.
  uint64_t lambda = 0;
  Rva target{};
  /// A short hash of what the name does not show, which `wording` takes in too: a long string, or a field's data.
  uint32_t contents = 0;
  ReferenceKind kind = ReferenceKind::other;

  /// Code that refers to it also holds a number that moves without the code changing.
  bool has_moving_number() const {
    return kind == ReferenceKind::delegate_cache || kind == ReferenceKind::string_helper ||
           kind == ReferenceKind::overrun_helper;
  }

  /// Of a string literal, however long.
  static ComparableName of_string(Bytes utf16);
};

/// Remembers names by their targets. Not shared between threads.
class ComparableNames {
public:
  ComparableNames(const CodeSource& image, const References& references, bool mixes_notations);

  /// `describe(detail)` gives its Reference, and is called only for a target that is not remembered. Lasts until the
  /// next call.
  template <class Describe> const ComparableName& of(Rva target, const Describe& describe) {
    ComparableName& known = known_[(raw(target) >> cell_bits_) & (known_.size() - 1)];
    if (known.target != target || known.wording == 0 || traits_.stores_names) {
      known = read(describe(mixes_notations_ ? NameDetail::whole : NameDetail::numbered));
      known.target = target;
    }
    return known;
  }

private:
  ComparableName read(const Reference& reference);

  SourceTraits traits_;
  bool mixes_notations_;
  int cell_bits_;
  /// Most targets are import cells, which lie side by side and so each get an entry.
  std::vector<ComparableName> known_;
  Text scratch_;
};

} // namespace r2rscope

#pragma once

// A composite holds copies of the constant arrays that its code uses. No table says where they are, so a copy is known
// by its bytes, which the assembly's own file still has.

#include "model/modules.h"

#include <string_view>
#include <vector>

namespace r2rscope {

class CopiedFields {
public:
  explicit CopiedFields(const Modules& modules);

  /// That of the longest field whose bytes these start with; 0 if there is none.
  size_t size_at(Bytes rest) const;

private:
  void add_fields_of(const Modules& modules, ModuleIndex module);

  /// Sorted.
  std::vector<std::string_view> contents_;
};

} // namespace r2rscope

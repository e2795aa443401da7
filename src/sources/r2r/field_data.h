#pragma once

// Static fields whose initial bytes lie in the image, such as array initialisers. Code takes their addresses directly.

#include "model/modules.h"

#include <vector>

namespace r2rscope {

struct FieldData {
  RvaRange range;
  ModuleIndex module{};
  Token field{};
};

/// Of one assembly, in the order of its table. The addresses are those of the file that holds its metadata.
void add_field_data(const Assembly& assembly, ModuleIndex module, std::vector<FieldData>& fields);

/// Sorted by address. Only assemblies whose metadata lies in the image have addresses that mean anything in it.
std::vector<FieldData> read_field_data(const Modules& modules);

/// The one of those that holds an address, or null.
const FieldData* find_field_data(const std::vector<FieldData>& fields, Rva rva);

} // namespace r2rscope

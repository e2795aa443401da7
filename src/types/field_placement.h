#pragma once

// Where the runtime puts fields (its methodtablebuilder.cpp and classlayoutinfo.cpp). crossgen2 follows the same rules.

#include "types/type.h"

#include <memory>
#include <vector>

namespace r2rscope {

class TypeLoader;

namespace field_flag {
constexpr uint32_t is_static = 0x10;
constexpr uint32_t is_literal = 0x40;
constexpr uint32_t has_rva = 0x100;
} // namespace field_flag

/// Of a class or a struct that has a definition. Null unless every offset is certain.
std::unique_ptr<const FieldLayout> place_instance_fields(TypeLoader& types, const Type& type);

/// One for each StaticBlock, or none unless every offset is certain.
std::vector<FieldLayout> place_static_fields(TypeLoader& types, const Type& type);

} // namespace r2rscope

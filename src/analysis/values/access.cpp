#include "analysis/values/access.h"

#include "types/type_loader.h"

#include <algorithm>

namespace r2rscope {
namespace {

class PartFinder {
public:
  PartFinder(TypeLoader& types, FieldAccess& access, uint32_t size) : types_(types), access_(access), size_(size) {}

  void in_object(const Value& address) {
    const Type& type = *address.type;
    const auto pointer = static_cast<int32_t>(types_.pointer_size());
    const bool is_fixed = address.stride == 0;
    if (address.is_at_start()) {
      access_.part = size_ == types_.pointer_size() ? FieldAccess::Part::method_table : FieldAccess::Part::unknown;
    } else if (type.kind >= TypeKind::string && is_fixed && address.offset == pointer) {
      access_.part = size_ == sizeof(int32_t) ? FieldAccess::Part::length : FieldAccess::Part::unknown;
    } else if (type.kind == TypeKind::string) {
      in_elements(types_.built_in(Element{0x03}), address.offset - pointer - 4, address.stride);
    } else if (type.kind == TypeKind::vector) {
      in_elements(*type.target, address.offset - (2 * pointer), address.stride);
    } else if (type.is_value_type() && is_fixed) {
      in_whole(type, address.offset - pointer);
    } else if (type.kind == TypeKind::object && is_fixed) {
      in_fields(types_.layout_of(type), address.offset);
    }
  }

  void behind_by_ref(const Value& address) {
    const Type& type = *address.type;
    const bool is_within = address.stride == 0 && static_cast<uint32_t>(address.offset) < types_.size_of(type);
    if (size_ == 0 && address.is_at_start()) {
      access_.part = FieldAccess::Part::contents;
      access_.type = &type;
    } else if (is_within) {
      in_whole(type, address.offset);
    } else if (type.kind != TypeKind::structure || address.stride != 0) {
      // What lies at a fixed distance outside a struct is more likely the rest of something else.
      in_elements(type, address.offset, address.stride);
    }
  }

  void in_fields(const FieldLayout* layout, int32_t offset) {
    if (layout != nullptr && offset >= 0) {
      const bool is_found = enter_field(*layout, static_cast<uint32_t>(offset));
      access_.part = is_found ? FieldAccess::Part::contents : FieldAccess::Part::unknown;
    }
  }

private:
  bool step(const TypeField* field) {
    if (access_.step_count == access_.steps.size()) {
      return false;
    }
    access_.steps.at(access_.step_count++) = field;
    return true;
  }

  void in_whole(const Type& type, int32_t offset) {
    const bool fits = offset >= 0 && static_cast<uint32_t>(offset) + std::max(size_, 1U) <= types_.size_of(type);
    // Several characters or bytes are read at once through a byref to the first.
    if (fits ? enter(type, static_cast<uint32_t>(offset)) : type.kind == TypeKind::scalar && offset == 0) {
      access_.part = FieldAccess::Part::contents;
    }
  }

  void in_elements(const Type& element, int32_t offset, uint32_t stride) {
    if (stride == 0 && offset < 0) {
      return;
    }
    step(nullptr);
    access_.part = FieldAccess::Part::contents;
    const auto size = static_cast<int32_t>(access_.element_size = types_.size_of(element));
    if (size == 0) {
      return;
    }
    access_.index = stride == 0 ? offset / size : -1;
    const auto within = static_cast<uint32_t>(((offset % size) + size) % size);
    if (stride % access_.element_size == 0 && within + size_ <= access_.element_size) {
      // Whatever is found is still in an element.
      if (!enter(element, within) && size_ == 0) {
        access_.part = FieldAccess::Part::unknown;
      }
    } else if (element.is_reference() && size_ == access_.element_size) {
      access_.type = &element;
    }
  }

  /// The bytes lie within a value of the type. False if they are no part of it that can be named.
  bool enter(const Type& type, uint32_t offset) {
    const bool is_whole = offset == 0 && (size_ == 0 || size_ == types_.size_of(type));
    access_.type = is_whole ? &type : nullptr;
    const FieldLayout* layout = type.kind == TypeKind::structure ? types_.layout_of(type) : nullptr;
    // A struct that only wraps a value is taken for that.
    if (layout == nullptr || (is_whole && (size_ == 0 || layout->fields.size() != 1 || layout->repeats > 1))) {
      return is_whole || size_ > 0;
    }
    if (layout->repeats > 1) {
      const TypeField& element = layout->fields.front();
      const uint32_t within = offset % element.size;
      return step(nullptr) && (within + size_ > element.size || enter(*element.type, within));
    }
    // Padding, or what only a fixed buffer's size makes room for, is still part of the struct.
    return enter_field(*layout, offset) || size_ > 0;
  }

  /// Of those that share bytes, only the one that is exactly these.
  const TypeField* only_field_at(const FieldLayout& layout, uint32_t offset) const {
    const TypeField* holder = nullptr;
    const TypeField* exact = nullptr;
    size_t holders = 0;
    size_t exacts = 0;
    for (const TypeField& field : layout.fields) {
      if (offset - field.offset < field.size) {
        holder = &field;
        ++holders;
      }
      if (offset == field.offset && field.size == size_) {
        exact = &field;
        ++exacts;
      }
    }
    if (exacts == 1) {
      return exact;
    }
    return holders == 1 && offset + size_ <= holder->offset + holder->size ? holder : nullptr;
  }

  /// The last that starts at or before the offset, here or in a base class.
  static const TypeField* field_before(const FieldLayout* layout, uint32_t offset) {
    for (; layout != nullptr; layout = layout->base) {
      if (!layout->fields.empty() && layout->fields.front().offset <= offset) {
        return &*(std::ranges::upper_bound(layout->fields, offset, {}, &TypeField::offset) - 1);
      }
    }
    return nullptr;
  }

  bool enter_field(const FieldLayout& layout, uint32_t offset) {
    const TypeField* field = layout.may_overlap ? only_field_at(layout, offset) : field_before(&layout, offset);
    if (field == nullptr || offset - field->offset >= field->size || !step(field)) {
      return false;
    }
    if (offset + size_ > field->offset + field->size) {
      const TypeField* last = field_before(&layout, offset + size_ - 1);
      access_.up_to = last != field ? last : nullptr;
      access_.type = nullptr;
      return true;
    }
    return field->is_boxed || enter(*field->type, offset - field->offset);
  }

  TypeLoader& types_;
  FieldAccess& access_;
  uint32_t size_;
};

} // namespace

void FieldAccess::locate(TypeLoader& types, const Value& bytes, uint32_t size) {
  address = bytes;
  up_to = nullptr;
  type = nullptr;
  element_size = step_count = 0;
  index = -1;
  part = Part::unknown;
  PartFinder finder(types, *this, size);
  if (bytes.kind == ValueKind::object) {
    finder.in_object(bytes);
  } else if (bytes.kind == ValueKind::by_ref) {
    finder.behind_by_ref(bytes);
  } else if (bytes.kind == ValueKind::statics && bytes.stride == 0) {
    finder.in_fields(types.statics_of(*bytes.type, bytes.block), bytes.offset);
  }
}

} // namespace r2rscope

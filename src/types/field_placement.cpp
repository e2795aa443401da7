#include "types/field_placement.h"

#include "base/escape.h"
#include "base/limits.h"
#include "types/type_loader.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <utility>

namespace r2rscope {
namespace {

/// The runtime refuses a type that is larger.
constexpr uint64_t largest_type = uint64_t{1} << 27;
constexpr uint32_t largest_scalar = 8;

constexpr uint64_t aligned_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

TypeField field_of(TypeLoader& types, const Type& owner, uint32_t row) {
  return {concat(Escaped{owner.assembly->metadata().string(column::field_name, row)}), &owner,
          &types.type_of_field(owner, row)};
}

/// The argument of InlineArrayAttribute, or 0.
uint32_t inline_array_length(const Type& type) {
  constexpr size_t prolog_size = 2;
  const Assembly& assembly = *type.assembly->assembly;
  const std::optional<Bytes> value =
      assembly.attribute_value(type.definition, "System.Runtime.CompilerServices.InlineArrayAttribute");
  return value ? value->read<uint32_t>(prolog_size) : 0;
}

class FieldPlacer {
public:
  FieldPlacer(TypeLoader& types, const Type& type)
      : types_(types), type_(type), metadata_(type.assembly->metadata()), abi_(types.abi()),
        pointer_(types.pointer_size()), is_class_(type.kind == TypeKind::object) {}

  std::unique_ptr<const FieldLayout> place() {
    constexpr uint32_t layout_mask = 0x18;
    constexpr uint32_t sequential = 0x08;
    constexpr uint32_t explicit_offsets = 0x10;
    const uint32_t kind = metadata_.value(column::type_def_flags, row_of(type_.definition)) & layout_mask;
    if (!read_base() || !read_fields() || kind == layout_mask) {
      return nullptr;
    }
    read_class_layout();
    // The rules for a class with a layout and a base class differ between the runtime and the compiler.
    const bool is_as_declared = kind == explicit_offsets || (kind == sequential && !layout_.has_references);
    if (is_as_declared && layout_.base != nullptr) {
      return nullptr;
    }
    if (!is_as_declared) {
      place_automatically();
    } else if (!place_as_declared(kind == explicit_offsets)) {
      return nullptr;
    }
    if (!apply_special_rules() || end_ > largest_type) {
      return nullptr;
    }
    layout_.size = static_cast<uint32_t>(end_);
    for (Member& member : members_) {
      layout_.fields.push_back(std::move(member.field));
    }
    std::ranges::stable_sort(layout_.fields, {}, &TypeField::offset);
    return std::make_unique<const FieldLayout>(std::move(layout_));
  }

private:
  struct Member {
    TypeField field;
    uint32_t row = 0;
    uint32_t alignment = 1;
  };

  void depend_on(const Type& other, const FieldLayout& layout) {
    layout_.has_references = layout_.has_references || layout.has_references;
    layout_.depends_on_others =
        layout_.depends_on_others || layout.depends_on_others || other.assembly->unit != type_.assembly->unit;
  }

  bool read_base() {
    end_ = is_class_ ? pointer_ : 0;
    layout_.object_alignment = pointer_;
    const Type* base = types_.base_of(type_);
    if (base == nullptr) {
      return true;
    }
    layout_.base = base->kind == TypeKind::object ? types_.layout_of(*base) : nullptr;
    if (layout_.base == nullptr) {
      return false;
    }
    depend_on(*base, *layout_.base);
    // So that precompiled code can count from there, whatever becomes of the base class.
    starts_aligned_ = layout_.depends_on_others && type_.assembly->is_precompiled;
    layout_.object_alignment = layout_.base->object_alignment;
    end_ = layout_.base->size;
    return true;
  }

  bool read_fields() {
    for (const uint32_t row : metadata_.list(column::type_def_fields, row_of(type_.definition))) {
      if ((metadata_.value(column::field_flags, row) & field_flag::is_static) != 0) {
        continue;
      }
      Member member{field_of(types_, type_, row), row};
      const Type& type = *member.field.type;
      member.alignment = member.field.size = types_.size_of(type);
      if (member.field.size == 0 || members_.size() >= limits::type_fields) {
        return false;
      }
      if (type.kind == TypeKind::structure) {
        member.alignment = types_.layout_of(type)->alignment;
        depend_on(type, *types_.layout_of(type));
      }
      layout_.has_references = layout_.has_references || type.is_reference();
      members_.push_back(std::move(member));
    }
    return true;
  }

  void read_class_layout() {
    if (const RowRange rows = metadata_.find_rows(column::class_layout_type, type_.definition); rows.size() > 0) {
      packing_ = metadata_.value(column::class_layout_packing, rows.first);
      declared_size_ = metadata_.value(column::class_layout_size, rows.first);
    }
  }

  /// Alignment counts from `origin_`.
  void append(Member& member) {
    end_ = origin_ + aligned_up(end_ - origin_, member.alignment);
    member.field.offset = static_cast<uint32_t>(end_);
    end_ += member.field.size;
  }

  /// Only Arm32 aligns an object further than a pointer.
  uint32_t on_heap(uint32_t alignment) const { return abi_.aligns_wide_fields && alignment > pointer_ ? 8 : pointer_; }

  void finish(uint32_t alignment) {
    layout_.alignment = alignment;
    layout_.object_alignment = std::max(layout_.object_alignment, on_heap(alignment));
    end_ = is_class_ ? end_ : aligned_up(std::max<uint64_t>(end_, 1), alignment);
  }

  bool place_as_declared(bool is_explicit) {
    uint32_t alignment = 1;
    origin_ = end_;
    layout_.may_overlap = is_explicit;
    for (Member& member : members_) {
      member.alignment = packing_ != 0 ? std::min(member.alignment, packing_) : member.alignment;
      alignment = std::max(alignment, member.alignment);
      if (!is_explicit) {
        append(member);
        continue;
      }
      const RowRange rows = metadata_.find_rows(column::field_layout_field, make_token(Table::field, member.row));
      if (rows.size() == 0) {
        return false;
      }
      const uint64_t offset = origin_ + metadata_.value(column::field_layout_offset, rows.first);
      member.field.offset = static_cast<uint32_t>(offset);
      end_ = std::max(end_, offset + member.field.size);
    }
    const uint64_t declared_end = std::max(end_, origin_ + declared_size_);
    finish(alignment);
    if (declared_size_ != 0 && !is_class_) {
      end_ = aligned_up(declared_end, layout_.has_references ? pointer_ : 1);
    } else if (declared_size_ != 0 && !is_explicit) {
      end_ = declared_end;
    }
    return true;
  }

  /// By the logarithm of their size, the fields that are no structs. References come before others of their size.
  using Waiting = std::array<std::deque<Member*>, 4>;

  /// Small fields go in what the base class leaves of its last word, if larger ones could not.
  void fill_gap(std::span<Member* const> order) {
    Waiting waiting;
    for (Member* member : order) { // NOLINT(misc-const-correctness): the queues hand it on to be placed
      if (member->field.type->kind != TypeKind::structure) {
        waiting.at(static_cast<size_t>(std::countr_zero(member->field.size))).push_back(member);
      }
    }
    const auto has_any = [](const std::deque<Member*>& queue) { return !queue.empty(); };
    for (size_t size = 0; size + 1 < waiting.size(); ++size) {
      if ((end_ - origin_) % (uint64_t{2} << size) == 0) {
        continue;
      }
      if (std::ranges::none_of(std::span(waiting).subspan(size + 1), has_any) ||
          std::ranges::none_of(std::span(waiting).first(size + 1), has_any)) {
        return;
      }
      while (waiting.at(size).empty()) {
        --size;
      }
      std::deque<Member*>& queue = waiting.at(size);
      const auto filler = std::ranges::find_if(queue, [](Member* each) { return !each->field.type->is_reference(); });
      if (filler == queue.end()) {
        return;
      }
      append(**filler);
      queue.erase(filler);
    }
  }

  void place_automatically() {
    uint32_t alignment = 1;
    std::vector<Member*> order;
    for (Member& member : members_) {
      const TypeKind kind = member.field.type->kind;
      const uint32_t of_scalar = kind == TypeKind::scalar ? on_heap(member.field.size) : pointer_;
      alignment = std::max(alignment, kind == TypeKind::structure ? member.alignment : of_scalar);
      order.push_back(&member);
    }
    const bool is_wide = on_heap(alignment) > pointer_;
    layout_.first_field_offset =
        static_cast<uint32_t>(aligned_up(end_, std::max(on_heap(alignment), layout_.object_alignment)));
    end_ = starts_aligned_ ? layout_.first_field_offset : end_;
    origin_ = is_class_ && !abi_.aligns_wide_fields ? pointer_ : 0;
    // The largest first, and structs last.
    const auto rank = [](const Member* each) {
      const Type& type = *each->field.type;
      return type.kind == TypeKind::structure ? 0 : (each->field.size * 2) + (type.is_reference() ? 1 : 0);
    };
    std::ranges::stable_sort(order, std::greater(), rank);
    if ((end_ - origin_) % pointer_ != 0) {
      fill_gap(order);
    }
    // Only a class has a gap, and none of its fields is at 0.
    std::erase_if(order, [](const Member* each) { return each->field.offset != 0; });
    std::ranges::for_each(order, [&](Member* each) { append(*each); });
    if (end_ - origin_ <= pointer_) {
      alignment = static_cast<uint32_t>(std::bit_ceil(end_ - origin_));
    } else if (is_wide || layout_.has_references) {
      alignment = is_wide ? largest_scalar : pointer_;
    }
    finish(alignment);
  }

  bool apply_special_rules() {
    if (is_class_) {
      return true;
    }
    if (members_.size() == 1) {
      layout_.repeats = inline_array_length(type_);
      end_ *= std::max(layout_.repeats, 1U);
    }
    if (!type_.assembly->is_core_library) {
      return true;
    }
    const std::string_view name = metadata_.string(column::type_def_name, row_of(type_.definition));
    constexpr auto aligned_to_size = std::to_array<std::string_view>(
        {"Vector64`1", "Vector128`1", "Vector256`1", "Vector512`1", "Int128", "UInt128"});
    if (std::ranges::count(aligned_to_size, name) > 0 && end_ <= largest_type) {
      layout_.alignment = std::min<uint32_t>(static_cast<uint32_t>(end_), abi_.largest_alignment);
    }
    // Its size depends on the processor.
    return name != "Vector`1";
  }

  TypeLoader& types_;
  const Type& type_;
  const Metadata& metadata_;
  const ManagedAbi& abi_;
  uint32_t pointer_;
  bool is_class_;
  bool starts_aligned_ = false;
  uint32_t packing_ = 0;
  uint32_t declared_size_ = 0;
  uint64_t origin_ = 0;
  uint64_t end_ = 0;
  std::vector<Member> members_;
  FieldLayout layout_;
};

} // namespace

std::unique_ptr<const FieldLayout> place_instance_fields(TypeLoader& types, const Type& type) {
  return FieldPlacer(types, type).place();
}

std::vector<FieldLayout> place_static_fields(TypeLoader& types, const Type& type) {
  const Assembly& assembly = *type.assembly->assembly;
  std::vector<FieldLayout> blocks(4);
  size_t count = 0;
  for (const uint32_t row : assembly.metadata().list(column::type_def_fields, row_of(type.definition))) {
    constexpr uint32_t kind_mask = field_flag::is_static | field_flag::is_literal | field_flag::has_rva;
    if ((assembly.metadata().value(column::field_flags, row) & kind_mask) != field_flag::is_static) {
      continue;
    }
    TypeField field = field_of(types, type, row);
    if (field.type->kind == TypeKind::unknown || ++count > limits::type_fields) {
      return {};
    }
    const bool is_plain = field.type->kind == TypeKind::scalar;
    field.is_boxed = field.type->kind == TypeKind::structure;
    field.size = is_plain ? field.type->size : types.pointer_size();
    const bool is_of_thread = assembly.has_attribute(make_token(Table::field, row), "System.ThreadStaticAttribute");
    blocks[(is_of_thread ? 2U : 0U) + (is_plain ? 0U : 1U)].fields.push_back(std::move(field));
  }
  for (size_t index = 0; index < blocks.size(); ++index) {
    FieldLayout& block = blocks[index];
    std::ranges::stable_sort(block.fields, std::greater(),
                             [](const TypeField& each) { return std::pair(each.size, each.is_boxed); });
    // A thread's statics are the elements of an array.
    block.size = index >= static_cast<size_t>(StaticBlock::thread_plain) ? 2 * types.pointer_size() : 0;
    for (TypeField& field : block.fields) {
      field.offset = std::exchange(block.size, block.size + field.size);
    }
  }
  return blocks;
}

} // namespace r2rscope

#pragma once

// What reading an import cell gives, and what calling it does.

#include "analysis/values/value.h"
#include "model/references.h"
#include "types/type_loader.h"

#include <deque>
#include <vector>

namespace r2rscope {

struct CellMeaning {
  enum class Call : uint8_t {
    other,
    /// It returns a `type`, if that is set.
    method,
    /// It returns `value`.
    give,
    /// It returns where to call the method, which then returns a `type`.
    find_method,
    /// The same, for the method that an argument stands for.
    find_method_of_argument,
    /// These are about the `type`, or without one about the type whose handle is the first argument.
    allocate,
    box,
    unbox,
    cast,
    statics,
    write_barrier,
    copying_barrier,
    range_failure,
  };

  /// Also what reading it gives, unless it is called.
  Value value;
  const Type* type = nullptr;
  Call call = Call::other;
  /// Which method runs depends on the object.
  bool is_virtual = false;
  /// It depends on the generic arguments of the method that uses it.
  bool is_lookup = false;
};

/// Not shared between threads.
class CellMeanings {
public:
  CellMeanings(const CodeSource& source, References& references, TypeLoader& types);

  /// Of the method whose code follows. It must last until the next call.
  void start(const GenericContext& context);
  /// Of a cell, or of a thunk or a method that is called.
  const CellMeaning& of(Rva target, bool may_be_code) {
    Known& known = known_[(raw(target) >> cell_bits_) & (known_.size() - 1)];
    const bool is_current = known.target == target && known.meaning != nullptr &&
                            (known.generation == 0 || known.generation == generation_);
    return is_current ? *known.meaning : learn(known, target, may_be_code);
  }

  /// Of a helper, by the JIT's name for it.
  static const CellMeaning& of_stored(const Name& name);
  /// What a method returns; null if that is nothing.
  const Type* result_of(const MemberReference& method, const TypeStore& store, const GenericContext& context);
  /// What calling a delegate of the type returns.
  const Type* result_of_delegate(const Type& delegate);

private:
  struct Known {
    Rva target{};
    /// Of the method that a look-up was read for, and otherwise 0.
    uint32_t generation = 0;
    const CellMeaning* meaning = nullptr;
  };

  const CellMeaning& learn(Known& known, Rva target, bool may_be_code);
  CellMeaning read(Rva target, bool may_be_code);
  CellMeaning read(const CellFixup& cell, Rva target, const GenericContext& context);
  CellMeaning read_type(const Fixup& fixup, const GenericContext& context);
  Value read_field(const Fixup& fixup, const GenericContext& context);
  const Type& owner_of(const MemberReference& member, TypeAssembly& assembly, const TypeStore& store,
                       const GenericContext& context);

  const CodeSource& source_;
  References& references_;
  TypeLoader& types_;
  GenericContext context_;
  /// Counts the methods.
  uint32_t generation_ = 0;
  int cell_bits_;
  /// Most targets are import cells, which lie side by side and so each get an entry.
  std::vector<Known> known_;
  /// Each once, since the processor's cache can hold the few that most cells have.
  std::deque<CellMeaning> meanings_;
  KeyIndex meaning_numbers_;
  TypeStore signature_;
};

} // namespace r2rscope

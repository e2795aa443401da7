#include "analysis/uses/method_uses.h"

#include "analysis/diff/hash.h"
#include "base/ordered_map.h"
#include "base/pieces.h"
#include "model/method_reader.h"
#include "os/processors.h"

#include <algorithm>

namespace r2rscope {
namespace {

InstanceKey entry_key(InstanceKey instance, bool is_async_variant) {
  return InstanceKey{hash_next(static_cast<uint64_t>(instance), is_async_variant ? 1 : 0)};
}

/// Not shared between threads.
class UseReader {
public:
  explicit UseReader(const R2rImage& image)
      : image_(image), keys_(image.modules()), methods_(image),
        code_(image.architecture().instructions().make_disassembler(image.addresses(), {})) {}

  void read(const Method& method, MethodUses& found, Diagnostics& diagnostics) {
    const MethodBody* body = methods_.read(
        method, {.debug = false, .gc = false, .unwind = false, .name_detail = NameDetail::none}, diagnostics);
    diagnostics.attempt([&] { identify_method(method, found); });
    if (body == nullptr) {
      return;
    }
    const GenericScope scope = std::exchange(found.keys.arguments, {});
    diagnostics.attempt([&] {
      for (const CellIndex cell : cells_of(*body)) {
        diagnostics.attempt([&] { add_cell(cell, scope, found.uses); });
      }
    });
    std::ranges::sort(found.uses);
    found.uses.erase(std::ranges::unique(found.uses).begin(), found.uses.end());
  }

private:
  static uint64_t number_of(CellIndex cell) { return (uint64_t{cell.section} << 32) | cell.cell; }

  void identify_method(const Method& method, MethodUses& found) {
    constexpr uint32_t virtual_flag = 0x40;
    const MemberReference instance = image_.instance_of(method, types_);
    found.keys = keys_.method(instance, types_);
    found.entry = entry_key(found.keys.instance, method.is_async_variant);
    if (method.is_stub || method.is_resumption_stub) {
      found.serves = std::exchange(found.entry, InstanceKey{});
    }
    found.has_generic_owner = !found.keys.arguments.of_type.empty();
    found.is_generic = !found.keys.arguments.of_method.empty();
    const Assembly* assembly =
        table_of(instance.token) == Table::method_def ? image_.modules().find(instance.module) : nullptr;
    found.is_virtual = assembly == nullptr ||
                       (assembly->metadata().value(column::method_flags, row_of(instance.token)) & virtual_flag) != 0;
  }

  const std::vector<CellIndex>& cells_of(const MethodBody& body) {
    ranges_.clear();
    for (const Function& function : body.functions) {
      ranges_.push_back({function.rva, function.code});
    }
    code_->decode(ranges_);
    cells_ = body.fixups;
    for (const Instruction& instruction : code_->instructions()) {
      if (instruction.use == TargetUse::memory || instruction.use == TargetUse::address) {
        if (const std::optional<CellIndex> cell = image_.imports().find(instruction.target)) {
          cells_.push_back(*cell);
        }
      }
    }
    std::ranges::sort(cells_, {}, number_of);
    cells_.erase(std::ranges::unique(cells_).begin(), cells_.end());
    return cells_;
  }

  void add_cell(CellIndex cell, const GenericScope& scope, std::vector<CellUse>& uses) {
    if (const auto known = known_.find(number_of(cell)); known != known_.end()) {
      uses.insert(uses.end(), known->second.begin(), known->second.end());
      return;
    }
    // A damaged cell is reported once.
    std::vector<CellUse>& kept = known_[number_of(cell)];
    const Fixup fixup = image_.imports().fixup(cell);
    methods_.count_work(fixup.size);
    keys_.take_used_scope();
    is_scoped_ = false;
    add_fixup(fixup, scope, kept);
    uses.insert(uses.end(), kept.begin(), kept.end());
    if (is_scoped_) {
      known_.erase(number_of(cell));
    }
  }

  void add_fixup(const Fixup& fixup, const GenericScope& scope, std::vector<CellUse>& uses) {
    if (fixup.kind == nullptr) {
      return;
    }
    switch (fixup.kind->payload) {
    case FixupPayload::type:
    case FixupPayload::type_layout: add_type(fixup.types[fixup.type].front(), scope, uses); break;
    case FixupPayload::method:
    case FixupPayload::method_def_row:
    case FixupPayload::member_ref_row:
    case FixupPayload::method_and_type: add_method(fixup, scope, uses); break;
    default: break;
    }
  }

  void add_method(const Fixup& fixup, const GenericScope& scope, std::vector<CellUse>& uses) {
    const MemberReference& method = fixup.member;
    if (method.slot) {
      return;
    }
    const MethodKeys keys = keys_.method(method, fixup.types, scope);
    is_scoped_ = keys_.take_used_scope();
    const bool is_virtual = fixup.kind->name.starts_with("VirtualEntry");
    UseKind kind = is_virtual ? UseKind::virtual_call : UseKind::call;
    kind = fixup.kind->payload == FixupPayload::method_and_type ? UseKind::delegate : kind;
    uses.push_back({entry_key(keys.instance, method.async_variant), kind,
                    table_of(method.token) == Table::method_def ? std::optional(method.module) : std::nullopt});
    // A generic virtual method is called through its handle.
    if (method.arguments.count > 0 &&
        (is_virtual || fixup.kind->name == "MethodHandle" || method.constraint.count > 0)) {
      uses.push_back({keys.slot, UseKind::virtual_call});
    }
  }

  void add_type(const TypeNode& type, const GenericScope& scope, std::vector<CellUse>& uses) {
    if (type.element == Element::generic_instance) {
      uses.push_back({keys_.type(type, scope), UseKind::type});
    }
    GenericScope arguments{keys_.arguments_of(type, scope)};
    is_scoped_ = keys_.take_used_scope();

    TypeNode heir = type.element == Element::generic_instance ? TypeList::children_of(type).front() : type;
    for (unsigned depth = 0; depth < limits::signature_depth; ++depth) {
      const bool is_defined = heir.element == Element::class_type && table_of(heir.token()) == Table::type_def;
      const Assembly* assembly = is_defined ? image_.modules().find(heir.module) : nullptr;
      if (assembly == nullptr) {
        break;
      }
      const Token base = assembly->metadata().token(column::type_def_base, row_of(heir.token()));
      heir.value = row_of(base) != 0 ? raw(base) : 0;
      if (table_of(base) == Table::type_spec) {
        ByteReader reader(assembly->metadata().blob(column::type_spec_signature, row_of(base)).as("type signature"));
        methods_.count_work(reader.remaining());
        types_.clear();
        const Types read = types_.read(reader, heir.module, heir.module);
        const TypeNode& instance = types_[read].front();
        uses.push_back({keys_.type(instance, arguments), UseKind::heir});
        arguments = {keys_.arguments_of(instance, arguments)};
        heir = instance.element == Element::generic_instance ? TypeList::children_of(instance).front() : TypeNode{};
      }
    }
  }

  const R2rImage& image_;
  InstanceKeys keys_;
  MethodReader methods_;
  std::unique_ptr<Disassembler> code_;
  TypeStore types_;
  std::vector<CodeRange> ranges_;
  std::vector<CellIndex> cells_;
  /// What each cell stands for, unless that depends on the generic arguments of its user.
  std::unordered_map<uint64_t, std::vector<CellUse>> known_;
  bool is_scoped_ = false;
};

} // namespace

std::vector<MethodUses> read_method_uses(const R2rImage& image, unsigned jobs, Diagnostics& diagnostics) {
  const std::span<const Method> methods = image.methods().all();
  std::vector<MethodUses> found(methods.size());
  const Pieces<const Method> pieces{methods, 256};
  const auto make_worker = [&] {
    return [&, reader = std::make_unique<UseReader>(image)](size_t piece, Diagnostics& problems) {
      for (const Method& method : pieces[piece]) {
        reader->read(method, found[static_cast<size_t>(&method - methods.data())], problems);
      }
    };
  };
  ordered_map<Diagnostics>({pieces.count(), thread_count(jobs)}, make_worker,
                           [&](size_t /*piece*/, Diagnostics& problems) { diagnostics.absorb(problems); });
  return found;
}

} // namespace r2rscope

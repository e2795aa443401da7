#include "analysis/verify/il_checks.h"

#include "base/limits.h"

#include <algorithm>
#include <set>
#include <utility>

namespace r2rscope {
namespace {

Use use_of_member(const Modules& modules, const MemberReference& member) {
  const Assembly* assembly = member.slot || member.token == Token{} ? nullptr : modules.find(member.module);
  return assembly != nullptr ? use_of_method(*assembly, member.token) : Use{};
}

bool is_non_versionable(const Assembly& assembly, Token method) {
  constexpr std::string_view attribute = "System.Runtime.Versioning.NonVersionableAttribute";
  return assembly.has_attribute(method, attribute) || assembly.has_attribute(assembly.owner_of(method), attribute);
}

} // namespace

IlChecks::IlChecks(const CodeSource& image, const IlUses& il, const CellUses& cells)
    : image_(image), il_(il), cells_(cells), precompiled_(as_image(image)),
      references_(precompiled_ != nullptr ? std::make_unique<ImageReferences>(*precompiled_) : nullptr) {}

Use IlChecks::use_of_cell(const R2rImage& image, CellIndex cell) {
  const Fixup fixup = image.imports().fixup(cell);
  switch (fixup.kind != nullptr ? fixup.kind->payload : FixupPayload::helper) {
  case FixupPayload::string: {
    const Assembly* assembly = image.modules().find(fixup.module);
    // The compiler turns String.Empty into a literal.
    const bool has_text = assembly != nullptr && !assembly->metadata().user_string(fixup.number).empty();
    return has_text ? use_of_string(*assembly, fixup.number) : Use{};
  }
  case FixupPayload::method:
  case FixupPayload::method_def_row:
  case FixupPayload::member_ref_row:
  case FixupPayload::method_and_type: return use_of_member(image.modules(), fixup.member);
  default: return {};
  }
}

void IlChecks::collect(const MethodCode& method, Findings& findings) {
  native_.clear();
  if (precompiled_ == nullptr) {
    return;
  }
  for (const Instruction& instruction : method.code().instructions()) {
    if (instruction.use == TargetUse::code && !method.offset_of(instruction.target)) {
      collect_direct(instruction, findings);
    } else if (instruction.use == TargetUse::memory || instruction.use == TargetUse::address) {
      if (const std::optional<CellIndex> cell = precompiled_->imports().find(instruction.target)) {
        native_.push_back({cells_[cell->section][cell->cell], &instruction});
      }
    }
  }
  std::erase_if(native_, [](const NativeUse& each) { return each.use.exact == 0; });
}

void IlChecks::collect_direct(const Instruction& instruction, Findings& findings) {
  if (const std::optional<uint32_t> function = image_.functions().find(instruction.target)) {
    const std::span<const Method> owners = image_.methods().owners_of(*function);
    if (!owners.empty() && image_.functions()[owners.front().function].code.rva == instruction.target) {
      const Use use = use_of_member(image_.modules(), image_.instance_of(owners.front(), types_));
      native_.push_back({use, &instruction});
      return;
    }
  } else if (const std::optional<CellIndex> cell = references_->cell_behind_thunk(instruction.target)) {
    native_.push_back({cells_[cell->section][cell->cell], &instruction});
    return;
  }
  findings.add(Check::call_unexplained, instruction.rva, "control passes to ", instruction.target,
               ", where no method or thunk starts");
}

bool IlChecks::check(const Method& owner, const MethodCode& method, Findings& findings) {
  const std::optional<IlBody> il = image_.originals().il(owner);
  if (!il) {
    return false;
  }
  check_bounds(*il, method, findings);

  const Definition root{owner.module, owner.token};
  sources_.assign(1, root);
  for (const Inlinee& inlinee : il_.inlinees_of(root)) {
    const ModuleIndex module = inlinee.method.module;
    if (!inlinee.il_copy.empty()) {
      continue;
    }
    if (image_.modules().find(module) == nullptr) {
      return false;
    }
    sources_.push_back(inlinee.method);
  }
  has_unlisted_ = false;
  const auto is_stripped = [&](Definition source) {
    return image_.originals().is_stripped(source.module, source.token);
  };
  std::set<Rva> reported;
  for (const NativeUse& native : native_) {
    if (native.use.is_async_helper && image_.instance_of(owner, types_).async_variant) {
      continue;
    }
    if (is_explained(root, native)) {
      continue;
    }
    if (reported.empty() && std::ranges::any_of(sources_, is_stripped)) {
      return false;
    }
    if (const Rva target = native.instruction->target; reported.insert(target).second) {
      findings.add(native.use.is_string() ? Check::string_unexplained : Check::call_unexplained,
                   native.instruction->rva, "the code uses ",
                   references_->name(target, true, Diagnostics::unreported()),
                   ", but neither its IL nor that of its inlinees does");
    }
  }
  return true;
}

void IlChecks::check_bounds(const IlBody& il, const MethodCode& method, Findings& findings) {
  il_starts_.assign(il.code.size() + 1, false);
  il_starts_.back() = true;
  IlFlow last = IlFlow::next;
  for (uint32_t offset = 0; offset < il.code.size();) {
    const IlInstruction instruction = il.instruction_at(offset);
    il_starts_[offset] = true;
    last = instruction.opcode->flow;
    offset = instruction.end();
  }
  if (last != IlFlow::stop && last != IlFlow::jump) {
    findings.add(Check::il_invalid, method.body().rva, "the IL runs off its end, so no compiler would accept it");
  }
  for (const Bound& bound : method.body().debug.bounds) {
    if (const auto offset = static_cast<uint32_t>(bound.il);
        bound.il >= 0 && (offset >= il_starts_.size() || !il_starts_[offset])) {
      findings.add(Check::bound_off_il, method.address_of(bound.native), "the code here was compiled from ",
                   IlLabel{offset}, ", where no IL instruction starts");
      return;
    }
  }
}

bool IlChecks::is_named_by(Definition method, const NativeUse& native) const {
  const std::vector<uint64_t>& uses = il_.of(method);
  return std::ranges::binary_search(uses, native.use.exact) || std::ranges::binary_search(uses, native.use.family);
}

bool IlChecks::is_explained(Definition root, const NativeUse& native) {
  const auto names_it = [&](Definition source) { return is_named_by(source, native); };
  const auto copy_has_it = [&](const Inlinee& inlinee) {
    return inlinee.il_copy.chars().find(native.use.text) != std::string_view::npos && !inlinee.il_copy.empty();
  };
  if (std::ranges::any_of(sources_, names_it) || std::ranges::any_of(il_.inlinees_of(root), copy_has_it)) {
    return true;
  }
  if (std::exchange(has_unlisted_, true)) {
    return false;
  }
  find_unlisted_inlinees(root);
  return std::ranges::any_of(sources_, names_it);
}

/// Tables leave out methods that are marked NonVersionable, as inlinees and as inliners. Where no table speaks for a
/// method, any callee may have been inlined.
void IlChecks::find_unlisted_inlinees(Definition root) {
  constexpr uint32_t no_inlining = 8;
  const Modules& modules = image_.modules();
  const bool is_open = !il_.lists_inlinees(root.module) || is_non_versionable(*modules.find(root.module), root.token);
  const bool is_foreign = std::ranges::count(modules.compiled(), root.module) == 0;
  std::set<Definition> seen(sources_.begin(), sources_.end());
  const auto consider = [&](Definition method) {
    const Assembly& assembly = *modules.find(method.module);
    if ((assembly.metadata().value(column::method_impl_flags, row_of(method.token)) & no_inlining) == 0 &&
        (is_open || is_non_versionable(assembly, method.token)) && seen.insert(method).second) {
      sources_.push_back(method);
    }
  };
  std::set<uint64_t> followed;
  for (size_t next = 0; next < sources_.size() && sources_.size() < limits::inlinee_search; ++next) {
    for (const uint64_t use : il_.of(sources_[next])) {
      if (!followed.insert(use).second) {
        continue;
      }
      std::ranges::for_each(il_.definitions_in_components(use), consider, &IlUses::Match::second);
      if (is_foreign) {
        std::ranges::for_each(il_.definitions(root.module, use), consider, &IlUses::Match::second);
      }
    }
  }
}

} // namespace r2rscope

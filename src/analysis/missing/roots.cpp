#include "analysis/missing/roots.h"

#include "analysis/missing/il_obstacles.h"
#include "base/ascii.h"
#include "base/limits.h"
#include "formats/r2r/compiler_rules.h"

#include <array>

namespace r2rscope {
namespace {

constexpr Token own_assembly = make_token(Table::assembly, 1);
constexpr uint32_t access_mask = 0x7;

/// Who outside the assembly can reach a member, by its access bits. The compiler takes `protected internal` for
/// `internal`.
constexpr unsigned heirs = 1;
constexpr unsigned friends = 2;
constexpr unsigned everyone = heirs | friends;
constexpr std::array<unsigned, 8> method_audiences{0, 0, 0, friends, heirs, friends, everyone, 0};
constexpr std::array<unsigned, 8> type_audiences{friends, everyone, everyone, 0, heirs, friends, 0, friends};

/// `[assembly: AssemblyMetadata("IsTrimmable", "True")]`, known by its arguments.
bool is_marked_trimmable(const Metadata& metadata) {
  constexpr std::string_view arguments = "\x0bistrimmable\x04true";
  const RowRange rows = metadata.find_rows(column::attribute_parent, own_assembly);
  for (uint32_t row = rows.first; row < rows.end; ++row) {
    if (lower_case(metadata.blob(column::attribute_value, row).clip(2, arguments.size()).chars()) == arguments) {
      return true;
    }
  }
  return false;
}

uint64_t method_key(ModuleIndex module, Token method, bool is_async_variant) {
  return (uint64_t{raw(module)} << 33) | (uint64_t{raw(method)} << 1) | (is_async_variant ? 1U : 0U);
}

std::unordered_set<uint64_t> read_called_methods(const Imports& imports) {
  std::unordered_set<uint64_t> keys;
  Diagnostics not_asked_about;
  for (uint32_t section = 0; section < imports.sections().size(); ++section) {
    for (uint32_t cell = 0; cell < imports.sections()[section].cell_count && !not_asked_about.is_full(); ++cell) {
      not_asked_about.attempt([&] {
        // What a generic dictionary holds is not compiled for that reason alone.
        const Fixup fixup = imports.fixup({section, cell});
        if (fixup.lookup == nullptr && fixup.kind != nullptr &&
            (fixup.kind->name.starts_with("MethodEntry") || fixup.kind->payload == FixupPayload::method_and_type)) {
          keys.insert(method_key(fixup.member.module, fixup.member.token, fixup.member.async_variant));
        }
      });
    }
  }
  return keys;
}

} // namespace

bool CalledMethods::contains(const Method& method) {
  if (!keys_) {
    keys_ = read_called_methods(image_.imports());
  }
  return keys_->contains(method_key(method.module, method.token, method.is_async_variant));
}

Roots::Roots(const R2rImage& image, ModuleIndex module, CalledMethods& called)
    : image_(image), module_(module), assembly_(*image.modules().find(module)), metadata_(assembly_.metadata()),
      called_(called),
      is_trimmable_(compiler_rules_of(image.version()).leaves_out_uncalled_methods && is_marked_trimmable(metadata_)),
      has_friends_(
          assembly_.has_attribute(own_assembly, "System.Runtime.CompilerServices.InternalsVisibleToAttribute")) {
  if (is_trimmable_) {
    read_overrides();
  }
}

bool Roots::is_unreached(const Method& method) {
  if (is_made_on_demand(method)) {
    return !called_.contains(method);
  }
  // The variant of a runtime-async method that returns a task calls the other.
  return !is_root(method.token) && !called_.contains(method) &&
         !called_.contains({.module = module_, .token = method.token});
}

bool Roots::is_made_on_demand(const Method& method) const {
  return method.is_async_variant && !is_runtime_async(assembly_, method.token);
}

bool Roots::is_root(Token method) const {
  constexpr uint32_t virtual_flag = 0x40;
  const uint32_t flags = metadata_.value(column::method_flags, row_of(method));
  if (!is_trimmable_ || is_visible(assembly_.owner_of(method), method_audiences[flags & access_mask]) ||
      assembly_.member_name(method) == ".cctor") {
    return true;
  }
  const auto overridden = overrides_.find(method);
  return overridden != overrides_.end() ? overridden->second : (flags & virtual_flag) != 0;
}

bool Roots::is_visible(Token type, unsigned audience) const {
  audience &= has_friends_ ? everyone : heirs;
  for (unsigned depth = 0; depth < limits::signature_depth && table_of(type) == Table::type_def; ++depth) {
    audience &= type_audiences[metadata_.value(column::type_def_flags, row_of(type)) & access_mask];
    const RowRange nesting = metadata_.find_rows(column::nested_class, type);
    type = nesting.size() > 0 ? metadata_.token(column::enclosing_class, nesting.first) : Token{};
  }
  return audience != 0;
}

void Roots::read_overrides() {
  constexpr Column body{Table::method_impl, 1};
  constexpr Column declaration{Table::method_impl, 2};
  for (uint32_t row = 1; row <= metadata_.rows(Table::method_impl); ++row) {
    const std::optional<Token> type = definition_of(assembly_, assembly_.owner_of(metadata_.token(declaration, row)));
    overrides_[metadata_.token(body, row)] |= !type || is_visible(*type, everyone);
  }
}

bool Roots::is_inlined(Token method) {
  if (!inlined_rows_) {
    inlined_rows_.emplace();
    for (uint32_t row = 1; row <= metadata_.rows(Table::method_def); ++row) {
      for (const Inlinees::Entry& entry : image_.inlinees().of(module_, make_token(Table::method_def, row))) {
        if (!entry.inlinee.is_cell && entry.inlinee.module.value_or(entry.module) == module_) {
          inlined_rows_->insert(entry.inlinee.index);
        }
      }
    }
  }
  return inlined_rows_->contains(row_of(method));
}

} // namespace r2rscope

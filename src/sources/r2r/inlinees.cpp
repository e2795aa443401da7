#include "sources/r2r/inlinees.h"

#include "model/name_printer.h"

#include <algorithm>

namespace r2rscope {
namespace {

std::pair<ModuleIndex, Token> inliner_of(const Inlinees::Entry& entry) { return {entry.inliner_module, entry.inliner}; }

} // namespace

Fixup read_inlined_method(const InlinedMethod& method, ModuleIndex module, const Imports& imports) {
  Fixup named;
  if (method.is_cell) {
    named = imports.il_body_check(method.index);
  } else {
    named.member = {.module = method.module.value_or(module), .token = make_token(Table::method_def, method.index)};
  }
  return named;
}

void print_inlined_method(Text& out, const InlinedMethod& method, ModuleIndex module, const Modules& modules,
                          const Imports& imports) {
  const Fixup named = read_inlined_method(method, module, imports);
  NamePrinter(modules).method(out, named.member, named.types, MethodStyle::reference);
}

Inlinees::Inlinees(const ImageHeader& header, const Modules& modules, std::span<const Component> components,
                   const Imports& imports) {
  Diagnostics problems;
  const auto read = [&](const SectionTable& table, SectionId id, ModuleIndex module, const auto& decode) {
    problems.attempt([&] {
      if (const Bytes section = header.section(table, id); !section.empty()) {
        add(decode(section), module, imports);
      }
    });
  };
  for (const Component& component : components) {
    read(component.table, SectionId::inlining2, component.module, decode_inlining2);
    // Outside the core library, the oldest table does not say whose method an inlinee is.
    if (modules.name(component.module) == core_library_name) {
      read(component.table, SectionId::inlining, component.module, decode_inlining);
    }
  }
  read(header.table, SectionId::cross_module_inlining, ModuleIndex{0}, [&](Bytes section) {
    return decode_cross_module_inlining(section, header.table.has_flag(header_flag::multi_module_bubble));
  });
  // A pair can be in two tables.
  const auto key = [](const Entry& each) {
    return std::tuple(inliner_of(each), each.inlinee.is_cell, each.inlinee.module.value_or(each.module),
                      each.inlinee.index);
  };
  std::ranges::sort(entries_, {}, key);
  entries_.erase(std::ranges::unique(entries_, {}, key).begin(), entries_.end());
  problems_ = problems.list();
}

void Inlinees::add(const std::vector<Inlining>& table, ModuleIndex module, const Imports& imports) {
  for (const Inlining& inlining : table) {
    for (const InlinedMethod& inliner : inlining.inliners) {
      const MemberReference method = inliner.is_cell ? imports.il_body_check(inliner.index).member
                                                     : MemberReference{inliner.module.value_or(module),
                                                                       make_token(Table::method_def, inliner.index)};
      entries_.push_back({method.module, method.token, inlining.inlinee, module});
    }
  }
}

std::span<const Inlinees::Entry> Inlinees::of(ModuleIndex module, Token method) const {
  return std::ranges::equal_range(entries_, std::pair(module, method), {}, inliner_of);
}

} // namespace r2rscope

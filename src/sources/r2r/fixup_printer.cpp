#include "sources/r2r/fixup_printer.h"

#include "base/escape.h"
#include "base/limits.h"
#include "formats/r2r/helpers.h"
#include "model/name_printer.h"

namespace r2rscope {
namespace {

class FixupPrinter {
public:
  FixupPrinter(Name& name, NameDetail detail, const Fixup& fixup, const AssemblySet& assemblies,
               const Features& features, NamePrinter& names)
      : name_(name), detail_(detail), out_(name.text), fixup_(fixup), assemblies_(assemblies), features_(features),
        names_(names) {}

  void payload() {
    switch (fixup_.kind->payload) {
    case FixupPayload::lookup:
    case FixupPayload::type_and_lookup: break;
    case FixupPayload::type: type(); break;
    case FixupPayload::method:
    case FixupPayload::method_def_row:
    case FixupPayload::member_ref_row:
    case FixupPayload::slot_and_type:
    case FixupPayload::il_body: method(fixup_.member); break;
    case FixupPayload::field: field(); break;
    case FixupPayload::helper:
      out_ << helper_name(fixup_.number, features_);
      if (fixup_.number == module_helper && fixup_.module != ModuleIndex{0}) {
        out_ << " of " << Escaped{assemblies_.name(fixup_.module)};
      }
      break;
    case FixupPayload::string: string_literal(); break;
    case FixupPayload::type_layout: type_layout(); break;
    case FixupPayload::offset_and_field:
    case FixupPayload::two_offsets_and_field: field_offset(); break;
    case FixupPayload::method_and_type:
      type();
      out_ << '(';
      method(fixup_.member);
      out_ << ')';
      break;
    case FixupPayload::declaring_type: declaring_type(); break;
    case FixupPayload::instruction_sets:
      for (const InstructionSetCheck& check : fixup_.instruction_sets) {
        out_ << (check.present ? " +" : " -") << instruction_set_name(check.set);
      }
      break;
    case FixupPayload::virtual_override: virtual_override(); break;
    case FixupPayload::code_address: out_ << fixup_.code; break;
    case FixupPayload::string_thunks:
      for (const NamedThunk& thunk : fixup_.thunks) {
        out_ << ' ' << Escaped{thunk.name} << '=' << thunk.code;
      }
      break;
    case FixupPayload::two_addresses: out_ << fixup_.code << " at " << fixup_.destination; break;
    }
  }

private:
  void type() {
    // Code has another assembly loaded by asking for its first type. That is the same in all (ECMA-335 II.22.37), so
    // the assembly need not be at hand.
    const TypeNode& node = fixup_.types[fixup_.type].front();
    if (node.element == Element::class_type && node.token() == make_token(Table::type_def, 1)) {
      out_ << '[' << Escaped{assemblies_.name(node.module)} << "]<Module>";
    } else {
      names_.type(name_, node, detail_);
    }
  }

  void method(const MemberReference& member) {
    names_.method(name_, member, fixup_.types, MethodStyle::reference, detail_);
  }

  void field() { names_.field(name_, fixup_.member, fixup_.types, detail_); }

  void string_literal() {
    const Assembly* assembly = assemblies_.find(fixup_.module);
    if (assembly == nullptr) {
      out_ << '[' << Escaped{assemblies_.name(fixup_.module)} << ']' << make_token(Table::user_string, fixup_.number);
      return;
    }
    const Bytes text = assembly->metadata().user_string(fixup_.number);
    out_ << StringLiteral{text.clip(0, limits::literal_length * 2).span()};
    if (text.size() / 2 > limits::literal_length) {
      out_ << "... (" << text.size() / 2 << " characters)";
    }
  }

  void type_layout() {
    const TypeLayout& layout = fixup_.layout;
    type();
    out_ << ": size " << layout.size;
    if (layout.alignment) {
      out_ << ", alignment " << *layout.alignment;
    }
    if (layout.homogeneous_kind) {
      out_ << ", homogeneous kind " << *layout.homogeneous_kind;
    }
    if (!layout.references.empty()) {
      out_ << ", references " << HexBytes{layout.references.span()};
    }
  }

  void field_offset() {
    field();
    out_ << ": " << Hex{fixup_.number};
    if (fixup_.base_offset != 0) {
      out_ << " after " << Hex{fixup_.base_offset};
    }
  }

  void declaring_type() {
    const TypeList types = fixup_.types[fixup_.type];
    if (types.empty()) {
      out_ << "of ";
      method(fixup_.member);
      return;
    }
    type();
    if (types.size() > 1) {
      out_ << " of ";
      names_.type(name_, types.rest().front(), detail_);
    }
  }

  void virtual_override() {
    method(fixup_.member);
    out_ << " in ";
    type();
    out_ << ": ";
    if (fixup_.implementation) {
      method(*fixup_.implementation);
    } else {
      out_ << "none";
    }
  }

  Name& name_;
  NameDetail detail_;
  Text& out_;
  const Fixup& fixup_;
  const AssemblySet& assemblies_;
  const Features& features_;
  NamePrinter& names_;
};

} // namespace

void print_fixup(Name& name, const Fixup& fixup, const AssemblySet& assemblies, const Features& features,
                 NameDetail detail) {
  NamePrinter names(assemblies);
  print_fixup(name, fixup, assemblies, features, detail, names);
}

void print_fixup(Name& name, const Fixup& fixup, const AssemblySet& assemblies, const Features& features,
                 NameDetail detail, NamePrinter& names) {
  Text& out = name.text;
  if (fixup.lookup != nullptr) {
    out << fixup.lookup->before;
  }
  if (fixup.kind == nullptr) {
    out << "fixup " << Hex{fixup.number, 2};
    return;
  }
  out << fixup.kind->before;
  FixupPrinter(name, detail, fixup, assemblies, features, names).payload();
  out << fixup.kind->after;
}

} // namespace r2rscope

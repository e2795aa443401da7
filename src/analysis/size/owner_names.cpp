#include "analysis/size/owner_names.h"

#include "base/escape.h"
#include "base/limits.h"
#include "sources/capture/captured_code.h"

namespace r2rscope {
namespace {

constexpr size_t nowhere = std::string_view::npos;

/// The last of a character that stands outside all angle brackets.
size_t find_last_outside(std::string_view name, char wanted) {
  int depth = 0;
  for (size_t at = name.size(); at-- > 0;) {
    depth += (name[at] == '>' ? 1 : 0) - (name[at] == '<' ? 1 : 0);
    if (depth == 0 && name[at] == wanted) {
      return at;
    }
  }
  return nowhere;
}

/// A state machine or a closure is nested in the type that it was written in, under a name that no source can have:
/// `<Run>d__3` in C#, `_Closure$__1` in Visual Basic, and `run@12` in F#.
Token written_type(const Metadata& metadata, Token type) {
  const Table table = table_of(type);
  for (unsigned depth = 0; depth < limits::signature_depth; ++depth) {
    Token outer{};
    if (table == Table::type_ref) {
      outer = metadata.token(column::type_ref_scope, row_of(type));
    } else if (const RowRange nesting = metadata.find_rows(column::nested_class, type); nesting.size() > 0) {
      outer = metadata.token(column::enclosing_class, nesting.first);
    }
    const Column name = table == Table::type_ref ? column::type_ref_name : column::type_def_name;
    if (table_of(outer) != table || metadata.string(name, row_of(type)).find_first_of("<$@") == nowhere) {
      break;
    }
    type = outer;
  }
  return type;
}

/// The same for a name that a capture stores. It does not tell a type from a namespace, so C#'s forms alone count.
std::string_view written_type(std::string_view name) {
  for (size_t dot = find_last_outside(name, '.'); dot != nowhere; dot = find_last_outside(name, '.')) {
    const std::string_view last = name.substr(dot + 1);
    if (!last.starts_with("<>") && !(last.starts_with('<') && last.find(">d") != nowhere)) {
      break;
    }
    name = name.substr(0, dot);
  }
  return name;
}

} // namespace

OwnerNames::OwnerNames(const FileSizes& file)
    : file_(file), capture_(file.image != nullptr ? file.image->capture() : nullptr), printer_(*file.assemblies) {
  if (file.image != nullptr) {
    reader_.emplace(*file.image);
  }
}

/// A method's own name can have dots. Without it, it is taken to have none but that of `.ctor`.
OwnerNames::StoredName OwnerNames::split(std::string_view name, std::string_view method) {
  const std::string_view head = name.substr(0, find_last_outside(name, '('));
  const size_t start = find_last_outside(head, ' ') + 1;
  size_t dot = method.empty() ? nowhere : head.rfind(concat('.', method));
  if (dot == nowhere) {
    dot = find_last_outside(head, '.');
    dot -= dot != nowhere && dot > 0 && head[dot - 1] == '.' ? 1U : 0U;
  }
  return {dot != nowhere && dot > start ? head.substr(start, dot - start) : "", name.substr(start),
          head.ends_with('>')};
}

void OwnerNames::select(const SizeOwner& owner) {
  owner_ = &owner;
  reference_ = {.module = owner.method.module, .token = owner.method.token};
  if (owner.method.signature != Rva{}) {
    reference_ = file_.image->methods().reference(owner.method, types_);
  }
  select_declaring_type();
  if (capture_ != nullptr) {
    const CapturedMethod& method = capture_->method(owner.method);
    const std::string_view name = assembly_ != nullptr ? assembly_->member_name(reference_.token) : "";
    stored_ = split(capture_->records().text(method.reference), name);
    stored_definition_ =
        method.definition != TextId{} ? split(capture_->records().text(method.definition), name) : stored_;
  }
}

void OwnerNames::select_declaring_type() {
  module_ = reference_.module;
  assembly_ = reference_.token != Token{} ? file_.assemblies->find(module_) : nullptr;
  type_ = assembly_ != nullptr ? assembly_->owner_of(reference_.token) : Token{};
  // A method of an assembly outside the version bubble is a MemberRef, whose parent may be an instance.
  if (const TypeNode* instance = type_instance(); instance != nullptr && table_of(type_) != Table::type_def) {
    const TypeNode& definition = TypeList::children_of(*instance).front();
    module_ = definition.module;
    assembly_ = file_.assemblies->find(module_);
    type_ = definition.token();
  }
}

const TypeNode* OwnerNames::type_instance() const {
  const TypeNode* owner = reference_.owner.count > 0 ? &types_[reference_.owner].front() : nullptr;
  return owner != nullptr && owner->element == Element::generic_instance ? owner : nullptr;
}

OwnerNames::Generic OwnerNames::generic_kind() const {
  const auto is_generic = [&](Token token) {
    return assembly_ != nullptr && module_ == reference_.module && assembly_->generic_parameters(token).size() > 0;
  };
  if (reference_.arguments.count > 0 || stored_.has_own_arguments || is_generic(reference_.token)) {
    return Generic::method;
  }
  const bool in_instance = type_instance() != nullptr || stored_.type != stored_definition_.type;
  return in_instance || is_generic(type_) ? Generic::type : Generic::none;
}

void OwnerNames::print(Text& out, Level level) {
  if (level == Level::name_space) {
    print_namespace(out);
  } else if (level == Level::type) {
    print_written_type(out);
  } else if (level == Level::method) {
    print_method(out);
  } else if (level == Level::instance) {
    print_instance(out);
  } else if (const Generic kind = generic_kind(); kind == Generic::none) {
    out << "[not generic]";
  } else {
    kind == Generic::method ? print_method_definition(out) : print_type(out);
  }
}

void OwnerNames::print_namespace(Text& out) const {
  const size_t start = out.size();
  if (assembly_ != nullptr && (table_of(type_) == Table::type_def || table_of(type_) == Table::type_ref)) {
    const TypeName& name = assembly_->type_name(type_);
    out << std::string_view(name.text).substr(0, name.namespace_size);
  } else if (!stored_.type.empty()) {
    const std::string_view outer = stored_.type.substr(0, stored_.type.find('<'));
    const std::string_view plain = outer.substr(0, outer.find_last_not_of('.') + 1);
    out << Escaped{plain.substr(0, plain.rfind('.') != nowhere ? plain.rfind('.') : 0)};
  } else {
    out << "[unknown]";
  }
  out << (out.size() == start ? "[global]" : "");
}

void OwnerNames::print_type(Text& out) {
  if (assembly_ != nullptr || type_ != Token{}) {
    printer_.type(out, module_, type_);
  } else {
    out << Escaped{stored_definition_.type.empty() ? "[unknown]" : stored_definition_.type};
  }
}

void OwnerNames::print_written_type(Text& out) {
  if (assembly_ != nullptr && (table_of(type_) == Table::type_def || table_of(type_) == Table::type_ref)) {
    printer_.type(out, module_, written_type(assembly_->metadata(), type_));
  } else if (type_ == Token{} && !stored_definition_.type.empty()) {
    out << Escaped{written_type(stored_definition_.type)};
  } else {
    print_type(out);
  }
}

void OwnerNames::print_method(Text& out) {
  if (owner_->kind != SizeOwner::Kind::compiled || !reader_) {
    print_method_definition(out);
    return;
  }
  reader_->print_name(out, owner_->method, MethodStyle::reference);
  if (capture_ != nullptr) {
    out << " [" << Escaped{capture_->records().text(capture_->body(owner_->method).tier)} << ']';
  }
}

void OwnerNames::print_method_definition(Text& out) {
  if (capture_ != nullptr && assembly_ == nullptr) {
    out << Escaped{stored_definition_.path};
  } else {
    printer_.method(out, {.module = reference_.module, .token = reference_.token}, types_, MethodStyle::reference);
  }
}

void OwnerNames::print_instance(Text& out) {
  const Generic kind = generic_kind();
  if (kind == Generic::none) {
    return;
  }
  if (owner_->kind == SizeOwner::Kind::definition) {
    out << "[il]";
  } else if (capture_ != nullptr) {
    out << Escaped{kind == Generic::method ? stored_.path : stored_.type};
  } else if (kind == Generic::method) {
    // An instance's stubs count with it.
    printer_.method(out, {reference_.module, reference_.token, {}, reference_.owner, reference_.arguments}, types_,
                    MethodStyle::reference);
  } else if (const TypeNode* instance = type_instance()) {
    printer_.type(out, *instance);
  } else {
    print_type(out);
  }
}

} // namespace r2rscope

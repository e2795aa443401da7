#include "analysis/size/owner_names.h"

#include "base/escape.h"
#include "base/limits.h"
#include "model/generated_names.h"

namespace r2rscope {
namespace {

constexpr size_t nowhere = std::string_view::npos;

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

/// Without the variant and the result.
std::string_view from_path(const Name& name) { return name.view().substr(name.owner.offset); }

bool has_own_arguments(const Name& name) {
  const std::vector<const NamePart*> steps = name.steps();
  return !steps.empty() && NameParts::in(steps.back()).find(NameRole::type) != nullptr;
}

} // namespace

OwnerNames::OwnerNames(const FileSizes& file) : file_(file), printer_(*file.assemblies) {
  if (file.image != nullptr) {
    reader_.emplace(*file.image);
  }
}

void OwnerNames::select(const SizeOwner& owner) {
  owner_ = &owner;
  definition_.clear();
  reference_ = {.module = owner.method.module, .token = owner.method.token};
  if (owner.method.signature != Rva{}) {
    reference_ = file_.image->instance_of(owner.method, types_);
  }
  select_declaring_type();
  if (reader_ && file_.image->traits().stores_names) {
    stored_ = &reader_->name(owner.method, MethodStyle::reference, NameDetail::whole);
    stored_definition_ = &reader_->definition(owner.method);
  }
}

/// Only the metadata tells that a member's own name has dots.
std::string_view OwnerNames::owner_in(const Name* stored) const {
  if (stored == nullptr) {
    return {};
  }
  const std::string_view path = stored->view(span_between(stored->owner.offset, end_of(stored->member)));
  const std::string member = assembly_ != nullptr ? concat('.', assembly_->member_name(reference_.token)) : "";
  return !member.empty() && path.ends_with(member) ? path.substr(0, path.size() - member.size())
                                                   : stored->view(stored->owner);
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
  if (reference_.arguments.count > 0 || (stored_ != nullptr && has_own_arguments(*stored_)) ||
      is_generic(reference_.token)) {
    return Generic::method;
  }
  const bool in_instance = type_instance() != nullptr || owner_in(stored_) != owner_in(stored_definition_);
  return in_instance || is_generic(type_) ? Generic::type : Generic::none;
}

void OwnerNames::print(Text& out, Level level) {
  if (level == Level::name_space) {
    print_namespace(out);
  } else if (level == Level::type) {
    print_written_type(out);
  } else if (level == Level::method) {
    print_method(out);
  } else if (level == Level::definition) {
    print_method_definition(out);
  } else if (level == Level::instance) {
    print_instance(out);
  } else if (const Generic kind = generic_kind(); kind == Generic::none) {
    out << "[not generic]";
  } else {
    kind == Generic::method ? print_method_definition(out) : print_type(out);
  }
}

const Name& OwnerNames::definition_name() {
  if (stored_ != nullptr && assembly_ == nullptr) {
    return *stored_definition_;
  }
  if (definition_.text.empty()) {
    printer_.method(definition_, {.module = reference_.module, .token = reference_.token}, types_,
                    MethodStyle::reference, NameDetail::whole);
  }
  return definition_;
}

ShortName OwnerNames::short_name(Level level, size_t printed) {
  const bool is_compiled = owner_->kind == SizeOwner::Kind::compiled && reader_;
  const bool is_by_generic = level == Level::generic || level == Level::instance;
  const Generic kind = is_by_generic || !is_compiled ? generic_kind() : Generic::none;
  if (level == Level::name_space || (is_by_generic && kind == Generic::none) ||
      (level == Level::instance && !is_compiled)) {
    return {};
  }
  const bool is_of_body = is_compiled && (level == Level::method || level == Level::instance);
  const Name& name =
      is_of_body ? reader_->name(owner_->method, MethodStyle::reference, NameDetail::whole) : definition_name();
  if (level == Level::type || (is_by_generic && kind == Generic::type)) {
    return shorten_type(name, level == Level::type ? printed : name.owner.size);
  }
  ShortName shown = shorten(name);
  if (level != Level::method) {
    shown.variant.clear();
  } else if (!is_compiled && kind != Generic::none) {
    shown.variant = "[il]";
  } else if (const auto compilation = is_compiled ? file_.image->compilation_of(owner_->method) : std::nullopt) {
    shown.variant += concat(shown.variant.empty() ? "[" : " [", Escaped{compilation->tier}, ']');
  }
  return shown;
}

void OwnerNames::print_namespace(Text& out) const {
  const size_t start = out.size();
  if (assembly_ != nullptr && (table_of(type_) == Table::type_def || table_of(type_) == Table::type_ref)) {
    const TypeName& name = assembly_->type_name(type_);
    out << std::string_view(name.text).substr(0, name.namespace_size);
  } else if (!owner_in(stored_).empty()) {
    out << stored_->view(stored_->name_space);
  } else {
    out << "[unknown]";
  }
  out << (out.size() == start ? "[global]" : "");
}

void OwnerNames::print_type(Text& out) {
  if (assembly_ != nullptr || type_ != Token{}) {
    printer_.type(out, module_, type_);
  } else {
    out << Escaped{owner_in(stored_definition_).empty() ? "[unknown]" : owner_in(stored_definition_)};
  }
}

void OwnerNames::print_written_type(Text& out) {
  if (assembly_ != nullptr && (table_of(type_) == Table::type_def || table_of(type_) == Table::type_ref)) {
    printer_.type(out, module_, written_type(assembly_->metadata(), type_));
  } else if (type_ == Token{} && !owner_in(stored_definition_).empty()) {
    out << written_owner(*stored_definition_);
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
  if (const std::optional<Compilation> compilation = file_.image->compilation_of(owner_->method)) {
    out << " [" << Escaped{compilation->tier} << ']';
  }
}

void OwnerNames::print_method_definition(Text& out) {
  if (stored_ != nullptr && assembly_ == nullptr) {
    out << Escaped{from_path(*stored_definition_)};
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
  } else if (stored_ != nullptr) {
    out << Escaped{kind == Generic::method ? from_path(*stored_) : owner_in(stored_)};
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

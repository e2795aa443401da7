#include "model/name_printer.h"

#include "base/escape.h"
#include "base/limits.h"
#include "model/name_reader.h"

#include <algorithm>
#include <array>
#include <utility>

namespace r2rscope {
namespace {

struct Primitive {
  std::string_view keyword;
  std::string_view full_name;
};

constexpr auto primitives = [] {
  std::array<Primitive, 0x40> table{{{},
                                     {"void", "System.Void"},
                                     {"bool", "System.Boolean"},
                                     {"char", "System.Char"},
                                     {"sbyte", "System.SByte"},
                                     {"byte", "System.Byte"},
                                     {"short", "System.Int16"},
                                     {"ushort", "System.UInt16"},
                                     {"int", "System.Int32"},
                                     {"uint", "System.UInt32"},
                                     {"long", "System.Int64"},
                                     {"ulong", "System.UInt64"},
                                     {"float", "System.Single"},
                                     {"double", "System.Double"},
                                     {"string", "System.String"}}};
  table[static_cast<size_t>(Element::typed_reference)] = {"System.TypedReference", "System.TypedReference"};
  table[static_cast<size_t>(Element::native_int)] = {"nint", "System.IntPtr"};
  table[static_cast<size_t>(Element::native_uint)] = {"nuint", "System.UIntPtr"};
  table[static_cast<size_t>(Element::object)] = {"object", "System.Object"};
  table[static_cast<size_t>(Element::canon)] = {"__Canon", "System.__Canon"};
  return table;
}();

const Primitive& primitive(Element element) {
  const auto index = static_cast<size_t>(element);
  return primitives[index < primitives.size() ? index : 0];
}

bool is_named(const TypeNode& type) {
  return type.element == Element::class_type || type.element == Element::value_type;
}

bool is_modifier(const TypeNode& type) {
  return type.element == Element::required_modifier || type.element == Element::optional_modifier;
}

const TypeNode& first_child(const TypeNode& type) { return TypeList::children_of(type).front(); }

/// What the generic parameters of one type or method print as: its arguments if it has any, else their own names.
struct Generics {
  TypeList arguments;
  const Assembly* assembly = nullptr;
  Token definition{};

  RowRange parameters() const { return assembly != nullptr ? assembly->generic_parameters(definition) : RowRange{}; }
  uint32_t count() const { return arguments.empty() ? parameters().size() : arguments.size(); }
};

struct Context {
  Generics of_type;
  Generics of_method;
};

} // namespace

std::string_view keyword_for(std::string_view type_name) {
  const auto* found = std::ranges::find_if(primitives, [&](const Primitive& each) {
    return each.full_name == type_name || each.full_name.substr(each.full_name.find('.') + 1) == type_name;
  });
  return found != primitives.end() ? found->keyword : "";
}

std::string_view keyword_for(Element element) { return primitive(element).keyword; }

bool is_keyword(std::string_view word) {
  return !word.empty() && std::ranges::count(primitives, word, &Primitive::keyword) > 0;
}

bool is_conversion(std::string_view member_name) {
  return member_name.starts_with("op_") && member_name.ends_with("plicit");
}

/// Prints one name.
class NamePrinter::Walk {
public:
  Walk(NamePrinter& printer, Text& out) : printer_(printer), out_(out), start_(out.size()) {}
  Walk(NamePrinter& printer, Name& name, NameDetail detail) : Walk(printer, name.text) {
    outline_ = detail != NameDetail::none ? &name : nullptr;
    ordinals_ = detail >= NameDetail::numbered ? &name.ordinals : nullptr;
    whole_ = detail == NameDetail::whole ? &name : nullptr;
  }

  void type(const TypeNode& node, const Context& context) {
    if (++depth_ > limits::signature_depth) {
      fail(Problem::limit, "a name nests types past the limit of ", limits::signature_depth);
    }
    switch (node.element) {
    case Element::class_type:
    case Element::value_type: type_token(node.module, node.token(), context); break;
    case Element::generic_instance: generic_instance(node, context); break;
    case Element::type_parameter:
      generic_argument(or_scope(context.of_type, printer_.scope_type_), node.value, "!", {});
      break;
    case Element::method_parameter:
      generic_argument(or_scope(context.of_method, printer_.scope_method_), node.value, "!!", {});
      break;
    case Element::parameter_row: parameter_row(node); break;
    case Element::pointer:
      type(first_child(node), context);
      mark(NameRole::suffix, '*');
      break;
    case Element::by_ref: passed("ref", node, context); break;
    case Element::pinned: prefixed("pinned ", node, context); break;
    case Element::native_value_type: prefixed("native ", node, context); break;
    case Element::required_modifier:
    case Element::optional_modifier: type(first_child(node), context); break;
    case Element::vector:
    case Element::array: array(node, context); break;
    case Element::function_pointer: function_pointer(node, context); break;
    default: dotted(primitive(node.element).keyword);
    }
    check_length();
    --depth_;
  }

  void type_token(ModuleIndex module, Token token, const Context& context) {
    const Assembly* assembly = find(module);
    if (assembly != nullptr && table_of(token) == Table::type_spec) {
      TypeStore store;
      type(read_type_spec(*assembly, module, token, store), context);
    } else if (assembly != nullptr && assembly->type_name(token).text == primitive(Element::canon).full_name) {
      step(primitive(Element::canon).keyword);
    } else {
      named(module, token, {{}, assembly, token}, {});
      check_length();
    }
  }

  void type_used_by(ModuleIndex module, Token token, Token user) {
    const Assembly* assembly = table_of(user) == Table::method_def ? find(module) : nullptr;
    const Token user_type = assembly != nullptr ? assembly->owner_of(user) : Token{};
    type_token(module, token, {{{}, assembly, user_type}, {{}, assembly, user}});
  }

  void method(const MemberReference& given, const TypeStore& types, MethodStyle style) {
    const MemberReference method = with_slot_resolved(given, types);
    const Assembly* assembly = method.slot ? nullptr : find(method.module);
    const Owner owner = owner_of(method, types, assembly);
    const Context context{owner.generics, {types[method.arguments], assembly, method.token}};
    variant(method.async_variant, "[async]");
    variant(method.unboxing_stub, "[unbox]");
    variant(method.instantiating_stub, "[inst]");
    if (assembly == nullptr) {
      method_path(method, owner, nullptr, context.of_method, method.arguments.count);
    } else {
      TypeStore& store = printer_.signature_types_;
      store.clear();
      const MethodSignature signature =
          read_method_signature(assembly->member_signature(method.token), method.module, store);
      if (is_conversion(assembly->member_name(method.token)) || style == MethodStyle::declaration) {
        part(outline_, NameRole::result, [&] { type(store[signature.result].front(), context); });
        out_ << ' ';
      }
      method_path(method, owner, assembly, context.of_method, signature.generic_count);
      part(outline_, NameRole::parameters, [&] { parameters(*assembly, method.token, signature, context, style); });
    }
    if (method.constraint.count > 0) {
      out_ << " on ";
      part(outline_, NameRole::other, [&] { type(types[method.constraint].front(), {}); });
    }
  }

  void field(const MemberReference& field, const TypeStore& types) {
    const Assembly* assembly = field.slot ? nullptr : find(field.module);
    member_path(field, owner_of(field, types, assembly), assembly);
  }

private:
  /// A member's declaring type: a `node`, or else a `token`, or neither if its assembly is missing.
  struct Owner {
    const TypeNode* node = nullptr;
    Token token{};
    Generics generics;
  };

  /// Marks what `print` prints, unless `name` is null.
  template <class Print> void part(Name* name, NameRole role, const Print& print) {
    const size_t index = name != nullptr ? name->add(role, out_.since(out_.size())) : 0;
    print();
    if (name != nullptr) {
      name->close(index, out_.size());
    }
  }

  template <class... Pieces> void mark(NameRole role, const Pieces&... pieces) {
    part(whole_, role, [&] { (out_ << ... << pieces); });
  }

  template <class... Pieces> void step(const Pieces&... pieces) {
    last_step_ = whole_ != nullptr ? whole_->parts.size() : 0;
    mark(NameRole::step, pieces...);
  }

  /// A step for each word. `text` may start with the dot that follows generic arguments.
  void dotted(std::string_view text) {
    if (ordinals_ != nullptr) {
      ordinals_->find_in(text, out_.size());
    }
    if (whole_ == nullptr) {
      out_ << text;
    } else {
      mark_steps(text);
    }
  }

  [[gnu::noinline]] void mark_steps(std::string_view text) {
    for (size_t dot = 0; (dot = text.find('.')) != std::string_view::npos; text.remove_prefix(dot + 1)) {
      if (dot > 0) {
        step(text.substr(0, dot));
      }
      out_ << '.';
    }
    step(text);
  }

  /// What `print` marks belongs to the last step.
  template <class Print> void within_step(const Print& print) {
    const size_t step = last_step_;
    print();
    if (whole_ != nullptr) {
      whole_->nest_under(last_step_ = step);
    }
  }

  void variant(bool applies, std::string_view word) {
    if (applies) {
      part(outline_, NameRole::variant, [&] { out_ << word; });
      out_ << ' ';
    }
  }

  const Assembly* find(ModuleIndex module) const { return printer_.assemblies_->find(module); }

  MemberReference with_slot_resolved(MemberReference method, const TypeStore& types) const {
    if (!method.slot || method.owner.count == 0) {
      return method;
    }
    const TypeNode& owner = types[method.owner].front();
    const TypeNode& definition = owner.element == Element::generic_instance ? first_child(owner) : owner;
    const Assembly* assembly = is_named(definition) ? find(definition.module) : nullptr;
    if (const std::optional<Token> token =
            assembly != nullptr ? assembly->interface_method(definition.token(), *method.slot) : std::nullopt) {
      method.module = definition.module;
      method.token = *token;
      method.slot.reset();
    }
    return method;
  }

  Generics or_scope(const Generics& generics, Token scope) {
    if (!generics.arguments.empty() || generics.assembly != nullptr) {
      return generics;
    }
    if (table_of(printer_.used_scope_) != Table::method_def) {
      printer_.used_scope_ = scope;
    }
    return {{}, printer_.scope_assembly_, scope};
  }

  void check_length() {
    if (out_.size() - start_ > limits::long_name) [[unlikely]] {
      count_long_name(out_.size() - start_);
    }
  }

  [[gnu::cold]] void count_long_name(size_t length) {
    const size_t total = printer_.assemblies_->long_name_bytes_ += length - std::exchange(counted_, length);
    if (total > limits::long_names) {
      fail(Problem::limit, "the names of more than ", limits::long_name >> 10, " KiB add up to more than the limit of ",
           limits::long_names >> 20, " MiB");
    }
    if (length > limits::name_length) {
      fail(Problem::limit, "a name is longer than the limit of ", limits::name_length, " bytes");
    }
  }

  static const TypeNode& read_type_spec(const Assembly& assembly, ModuleIndex module, Token token, TypeStore& store) {
    ByteReader reader(assembly.metadata().blob(column::type_spec_signature, row_of(token)).as("type signature"));
    store.clear();
    const Types read = store.read(reader, module, module);
    return store[read].front();
  }

  void unresolved(ModuleIndex module, Token token) {
    step('[', Escaped{printer_.assemblies_->name(module)}, ']', token);
  }

  void prefixed(std::string_view prefix, const TypeNode& node, const Context& context) {
    out_ << prefix;
    type(first_child(node), context);
  }

  void passed(std::string_view how, const TypeNode& by_ref, const Context& context) {
    mark(NameRole::passing, how);
    prefixed(" ", by_ref, context);
  }

  /// C# writes the outermost array's brackets first.
  void array(const TypeNode& node, const Context& context) {
    const auto is_array = [](const TypeNode* each) {
      return each->element == Element::vector || each->element == Element::array;
    };
    const TypeNode* element = &node;
    while (is_array(element)) {
      element = &first_child(*element);
    }
    type(*element, context);
    for (const TypeNode* each = &node; is_array(each); each = &first_child(*each)) {
      part(whole_, NameRole::suffix, [&] {
        out_ << (each->element == Element::array && each->value == 1 ? "[*" : "[");
        for (uint32_t dimension = 1; dimension < each->value; ++dimension) {
          out_ << ',';
        }
        out_ << ']';
      });
    }
  }

  void function_pointer(const TypeNode& node, const Context& context) {
    const uint32_t convention = node.value & 0x0f;
    step(convention == 0 || convention == 5 ? "delegate*" : "delegate* unmanaged");
    out_ << '<';
    within_step([&] {
      for (TypeList each = TypeList::children_of(node).rest(); !each.empty(); each = each.rest()) {
        part(whole_, NameRole::type, [&] { type(each.front(), context); });
        out_ << ", ";
      }
      part(whole_, NameRole::type, [&] { type(first_child(node), context); });
    });
    out_ << '>';
  }

  void parameter_row(const TypeNode& node) {
    if (const Assembly* assembly = find(node.module)) {
      step(Escaped{assembly->metadata().string(column::generic_param_name, node.value)});
    } else {
      unresolved(node.module, make_token(Table::generic_param, node.value));
    }
  }

  /// `context` is that of the arguments themselves.
  void generic_argument(const Generics& generics, uint32_t index, std::string_view unnamed, const Context& context) {
    if (const TypeNode* argument = generics.arguments.find(index)) {
      type(*argument, context);
    } else if (const RowRange rows = generics.parameters(); index < rows.size()) {
      step(Escaped{generics.assembly->metadata().string(column::generic_param_name, rows.first + index)});
    } else {
      step(unnamed, index);
    }
  }

  void generic_arguments(const Generics& generics, uint32_t first, uint32_t end, std::string_view unnamed,
                         const Context& context) {
    for (uint32_t index = first; index < end; ++index) {
      check_length();
      out_ << (index == first ? "<" : ", ");
      within_step([&] { part(whole_, NameRole::type, [&] { generic_argument(generics, index, unnamed, context); }); });
    }
    out_ << (first < end ? ">" : "");
  }

  /// Each part of a nested name takes its share of the arguments.
  void named(ModuleIndex module, Token token, const Generics& generics, const Context& context) {
    const Assembly* assembly = find(module);
    uint32_t used = 0;
    if (assembly == nullptr) {
      unresolved(module, token);
    } else {
      const TypeName& name = assembly->type_name(token);
      const std::string_view text = name.text;
      if (outline_ != nullptr && out_.size() == owner_start_) {
        outline_->name_space = span_between(owner_start_, owner_start_ + name.namespace_size);
      }
      size_t printed = 0;
      for (const TypeName::Arity& arity : name.arities) {
        dotted(text.substr(printed, arity.position - printed));
        printed = arity.position;
        const uint32_t available = generics.count() - used;
        if (available == 0) {
          within_step([&] { mark(NameRole::arity, '`', arity.count); });
        }
        const uint32_t end = used + std::min(arity.count, available);
        generic_arguments(generics, used, end, "!", context);
        used = end;
      }
      if (printed < text.size() || printed == 0) {
        dotted(text.substr(printed));
      }
    }
    generic_arguments(generics, used, generics.arguments.size(), "!", context);
  }

  void generic_instance(const TypeNode& node, const Context& context, bool shorthand = true) {
    const TypeNode& definition = first_child(node);
    const Generics generics{TypeList::children_of(node).rest()};
    if (!is_named(definition)) {
      type(definition, context);
      generic_arguments(generics, 0, generics.count(), "!", context);
      return;
    }
    const Assembly* assembly = find(definition.module);
    if (shorthand && assembly != nullptr && generics.count() == 1 &&
        assembly->type_name(definition.token()).text == "System.Nullable") {
      type(generics.arguments.front(), context);
      mark(NameRole::suffix, '?');
    } else {
      named(definition.module, definition.token(), generics, context);
    }
  }

  Owner owner_of(const MemberReference& member, const TypeStore& types, const Assembly* assembly) {
    Owner owner;
    if (member.owner.count > 0) {
      owner.node = &types[member.owner].front();
    } else if (assembly != nullptr) {
      owner.token = assembly->owner_of(member.token);
      // The call site of a vararg method is a MemberRef whose parent is the method.
      owner.token = table_of(owner.token) == Table::method_def ? assembly->owner_of(owner.token) : owner.token;
      owner.generics = {{}, assembly, owner.token};
      if (table_of(owner.token) == Table::type_spec) {
        owner.node = &read_type_spec(*assembly, member.module, owner.token, printer_.owner_types_);
      }
    }
    if (owner.node != nullptr && owner.node->element == Element::generic_instance) {
      owner.generics = {TypeList::children_of(*owner.node).rest()};
    } else if (owner.node != nullptr && is_named(*owner.node)) {
      owner.generics = {{}, find(owner.node->module), owner.node->token()};
    }
    return owner;
  }

  /// It is spelled out in full: `System.String.Trim`, not `string.Trim`.
  void declaring_type(ModuleIndex module, const Owner& owner, const Assembly* assembly) {
    if (owner.node != nullptr && !primitive(owner.node->element).full_name.empty()) {
      dotted(primitive(owner.node->element).full_name);
    } else if (owner.node != nullptr && owner.node->element == Element::generic_instance) {
      generic_instance(*owner.node, {}, false);
    } else if (owner.node != nullptr) {
      type(*owner.node, {});
    } else if (table_of(owner.token) == Table::module_ref) {
      step(Escaped{assembly->metadata().string(column::module_ref_name, row_of(owner.token))});
    } else if (assembly != nullptr) {
      named(module, owner.token, owner.generics, {});
    }
  }

  void member_path(const MemberReference& member, const Owner& owner, const Assembly* assembly) {
    owner_start_ = out_.size();
    declaring_type(member.module, owner, assembly);
    const TextSpan owner_span = out_.since(owner_start_);
    out_ << (owner.node != nullptr || assembly != nullptr ? "." : "");
    const size_t start = out_.size();
    if (member.slot) {
      step("<slot ", *member.slot, '>');
    } else if (assembly != nullptr) {
      out_ << Escaped{assembly->member_name(member.token)};
    } else {
      unresolved(member.module, member.token);
    }
    check_length();
    if (outline_ != nullptr) {
      outline_->owner = owner_span;
      outline_->member = out_.since(start);
    }
    if (ordinals_ != nullptr) {
      ordinals_->find_in(out_.view(out_.since(start)), start);
    }
    if (whole_ != nullptr && !member.slot && assembly != nullptr) {
      last_step_ = read_member_steps(*whole_);
    }
  }

  void method_path(const MemberReference& method, const Owner& owner, const Assembly* assembly,
                   const Generics& generics, uint32_t generic_count) {
    part(outline_, NameRole::path, [&] {
      member_path(method, owner, assembly);
      generic_arguments(generics, 0, generic_count, "!!", {});
    });
  }

  void parameters(const Assembly& assembly, Token method, const MethodSignature& signature, const Context& context,
                  MethodStyle style) {
    out_ << '(';
    Separator comma;
    uint32_t index = 0;
    for (TypeList each = printer_.signature_types_[signature.parameters]; !each.empty(); each = each.rest(), ++index) {
      const TypeNode* node = &each.front();
      while (is_modifier(*node)) {
        node = &first_child(*node);
      }
      const bool by_ref = node->element == Element::by_ref;
      const Parameter parameter =
          by_ref || style == MethodStyle::declaration ? assembly.parameter(method, index) : Parameter{};
      out_ << comma;
      part(outline_, NameRole::type, [&] {
        if (by_ref && parameter.is_in != parameter.is_out) {
          passed(parameter.is_out ? "out" : "in", *node, context);
        } else {
          type(*node, context);
        }
        if (style == MethodStyle::declaration && !parameter.name.empty()) {
          part(outline_, NameRole::label, [&] { out_ << ' ' << Escaped{parameter.name}; });
          check_length();
        }
      });
    }
    if (signature.is_vararg) {
      out_ << comma;
      part(outline_, NameRole::type, [&] { step("__arglist"); });
    }
    out_ << ')';
  }

  NamePrinter& printer_;
  Text& out_;
  size_t start_;
  /// The name that `out_` is the text of, if so much of it is to be marked.
  Name* outline_ = nullptr;
  Name* whole_ = nullptr;
  Ordinals* ordinals_ = nullptr;
  size_t last_step_ = 0;
  size_t owner_start_ = SIZE_MAX;
  size_t counted_ = 0;
  unsigned depth_ = 0;
};

void NamePrinter::set_scope(const Assembly& assembly, Token method) {
  scope_type_ = assembly.owner_of(method);
  scope_method_ = method;
  scope_assembly_ = &assembly;
}

void NamePrinter::type(Text& out, const TypeNode& type) { Walk(*this, out).type(type, {}); }

void NamePrinter::type(Name& name, const TypeNode& type, NameDetail detail) {
  Walk(*this, name, detail).type(type, {});
}

void NamePrinter::type(Text& out, ModuleIndex module, Token type, Token user) {
  Walk(*this, out).type_used_by(module, type, user);
}

void NamePrinter::type(Name& name, ModuleIndex module, Token type, Token user, NameDetail detail) {
  Walk(*this, name, detail).type_used_by(module, type, user);
}

void NamePrinter::method(Text& out, const MemberReference& method, const TypeStore& types, MethodStyle style) {
  Walk(*this, out).method(method, types, style);
}

void NamePrinter::method(Name& name, const MemberReference& method, const TypeStore& types, MethodStyle style,
                         NameDetail detail) {
  Walk(*this, name, detail).method(method, types, style);
}

void NamePrinter::field(Text& out, const MemberReference& field, const TypeStore& types) {
  Walk(*this, out).field(field, types);
}

void NamePrinter::field(Name& name, const MemberReference& field, const TypeStore& types, NameDetail detail) {
  Walk(*this, name, detail).field(field, types);
}

} // namespace r2rscope

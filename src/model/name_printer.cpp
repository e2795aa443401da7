#include "model/name_printer.h"

#include "base/escape.h"
#include "base/limits.h"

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

/// Prints one name.
class NamePrinter::Walk {
public:
  Walk(NamePrinter& printer, Text& out) : printer_(printer), out_(out), start_(out.size()) {}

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
    case Element::pointer: wrapped("", node, "*", context); break;
    case Element::by_ref: wrapped("ref ", node, "", context); break;
    case Element::pinned: wrapped("pinned ", node, "", context); break;
    case Element::native_value_type: wrapped("native ", node, "", context); break;
    case Element::required_modifier:
    case Element::optional_modifier: wrapped("", node, "", context); break;
    case Element::vector:
    case Element::array: array(node, context); break;
    case Element::function_pointer: function_pointer(node, context); break;
    default: out_ << primitive(node.element).keyword;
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
      out_ << primitive(Element::canon).keyword;
    } else {
      named(module, token, {{}, assembly, token}, {});
      check_length();
    }
  }

  void method(const MemberReference& given, const TypeStore& types, MethodStyle style) {
    const MemberReference method = with_slot_resolved(given, types);
    const Assembly* assembly = method.slot ? nullptr : find(method.module);
    const Owner owner = owner_of(method, types, assembly);
    const Context context{owner.generics, {types[method.arguments], assembly, method.token}};
    out_ << (method.async_variant ? "[async] " : "") << (method.unboxing_stub ? "[unbox] " : "")
         << (method.instantiating_stub ? "[inst] " : "");
    if (assembly == nullptr) {
      member_path(method, owner, nullptr);
      generic_arguments(context.of_method, 0, method.arguments.count, "!!", {});
    } else {
      TypeStore& store = printer_.signature_types_;
      store.clear();
      const MethodSignature signature =
          read_method_signature(assembly->member_signature(method.token), method.module, store);
      // Conversions differ in their result alone.
      const std::string_view name = assembly->member_name(method.token);
      if (style == MethodStyle::declaration || (name.starts_with("op_") && name.ends_with("plicit"))) {
        type(store[signature.result].front(), context);
        out_ << ' ';
      }
      member_path(method, owner, assembly);
      generic_arguments(context.of_method, 0, signature.generic_count, "!!", {});
      parameters(*assembly, method.token, signature, context, style);
    }
    if (method.constraint.count > 0) {
      out_ << " on ";
      type(types[method.constraint].front(), {});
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
    out_ << '[' << Escaped{printer_.assemblies_->name(module)} << ']' << token;
  }

  void wrapped(std::string_view before, const TypeNode& node, std::string_view after, const Context& context) {
    out_ << before;
    type(first_child(node), context);
    out_ << after;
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
      out_ << (each->element == Element::array && each->value == 1 ? "[*" : "[");
      for (uint32_t dimension = 1; dimension < each->value; ++dimension) {
        out_ << ',';
      }
      out_ << ']';
    }
  }

  void function_pointer(const TypeNode& node, const Context& context) {
    const uint32_t convention = node.value & 0x0f;
    out_ << (convention == 0 || convention == 5 ? "delegate*<" : "delegate* unmanaged<");
    for (TypeList each = TypeList::children_of(node).rest(); !each.empty(); each = each.rest()) {
      type(each.front(), context);
      out_ << ", ";
    }
    wrapped("", node, ">", context);
  }

  void parameter_row(const TypeNode& node) {
    if (const Assembly* assembly = find(node.module)) {
      out_ << Escaped{assembly->metadata().string(column::generic_param_name, node.value)};
    } else {
      unresolved(node.module, make_token(Table::generic_param, node.value));
    }
  }

  /// `context` is that of the arguments themselves.
  void generic_argument(const Generics& generics, uint32_t index, std::string_view unnamed, const Context& context) {
    if (const TypeNode* argument = generics.arguments.find(index)) {
      type(*argument, context);
    } else if (const RowRange rows = generics.parameters(); index < rows.size()) {
      out_ << Escaped{generics.assembly->metadata().string(column::generic_param_name, rows.first + index)};
    } else {
      out_ << unnamed << index;
    }
  }

  void generic_arguments(const Generics& generics, uint32_t first, uint32_t end, std::string_view unnamed,
                         const Context& context) {
    for (uint32_t index = first; index < end; ++index) {
      check_length();
      out_ << (index == first ? "<" : ", ");
      generic_argument(generics, index, unnamed, context);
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
      size_t printed = 0;
      for (const TypeName::Arity& arity : name.arities) {
        out_ << text.substr(printed, arity.position - printed);
        printed = arity.position;
        const uint32_t available = generics.count() - used;
        if (available == 0) {
          out_ << '`' << arity.count;
        }
        const uint32_t end = used + std::min(arity.count, available);
        generic_arguments(generics, used, end, "!", context);
        used = end;
      }
      out_ << text.substr(printed);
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
      out_ << '?';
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

  /// `Type.Name`, where the type is spelled out in full: `System.String.Trim`, not `string.Trim`.
  void member_path(const MemberReference& member, const Owner& owner, const Assembly* assembly) {
    if (owner.node != nullptr && !primitive(owner.node->element).full_name.empty()) {
      out_ << primitive(owner.node->element).full_name;
    } else if (owner.node != nullptr && owner.node->element == Element::generic_instance) {
      generic_instance(*owner.node, {}, false);
    } else if (owner.node != nullptr) {
      type(*owner.node, {});
    } else if (table_of(owner.token) == Table::module_ref) {
      out_ << Escaped{assembly->metadata().string(column::module_ref_name, row_of(owner.token))};
    } else if (assembly != nullptr) {
      named(member.module, owner.token, owner.generics, {});
    }
    out_ << (owner.node != nullptr || assembly != nullptr ? "." : "");
    if (member.slot) {
      out_ << "<slot " << *member.slot << '>';
    } else if (assembly != nullptr) {
      out_ << Escaped{assembly->member_name(member.token)};
    } else {
      unresolved(member.module, member.token);
    }
    check_length();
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
      if (by_ref && parameter.is_in != parameter.is_out) {
        wrapped(parameter.is_out ? "out " : "in ", *node, "", context);
      } else {
        type(*node, context);
      }
      if (style == MethodStyle::declaration && !parameter.name.empty()) {
        out_ << ' ' << Escaped{parameter.name};
        check_length();
      }
    }
    if (signature.is_vararg) {
      out_ << comma << "__arglist";
    }
    out_ << ')';
  }

  NamePrinter& printer_;
  Text& out_;
  size_t start_;
  size_t counted_ = 0;
  unsigned depth_ = 0;
};

void NamePrinter::set_scope(const Assembly& assembly, Token method) {
  scope_type_ = assembly.owner_of(method);
  scope_method_ = method;
  scope_assembly_ = &assembly;
}

void NamePrinter::type(Text& out, const TypeNode& type) { Walk(*this, out).type(type, {}); }

void NamePrinter::type(Text& out, ModuleIndex module, Token type, Token user) {
  const Assembly* assembly = table_of(user) == Table::method_def ? assemblies_->find(module) : nullptr;
  const Token user_type = assembly != nullptr ? assembly->owner_of(user) : Token{};
  Walk(*this, out).type_token(module, type, {{{}, assembly, user_type}, {{}, assembly, user}});
}

void NamePrinter::method(Text& out, const MemberReference& method, const TypeStore& types, MethodStyle style) {
  Walk(*this, out).method(method, types, style);
}

void NamePrinter::field(Text& out, const MemberReference& field, const TypeStore& types) {
  Walk(*this, out).field(field, types);
}

} // namespace r2rscope

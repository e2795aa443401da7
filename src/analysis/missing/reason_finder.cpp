#include "analysis/missing/reason_finder.h"

#include "base/escape.h"
#include "formats/r2r/compiler_rules.h"
#include "model/il_printer.h"

namespace r2rscope {
namespace {

constexpr Column import_flags{Table::impl_map, 0};
constexpr Column import_method{Table::impl_map, 1};
constexpr Column generic_param_flags{Table::generic_param, 1};

constexpr uint32_t partial_image_flag = 0x4;

namespace method_flag {
constexpr uint32_t is_static = 0x0010;
constexpr uint32_t pinvoke = 0x2000;
} // namespace method_flag

namespace implementation_flag {
constexpr uint32_t synchronized = 0x0020;
constexpr uint32_t preserves_signature = 0x0080;
constexpr uint32_t aggressive_optimization = 0x0200;
} // namespace implementation_flag

bool is_native_import(const Metadata& metadata, Token method) {
  return (metadata.value(column::method_flags, row_of(method)) & method_flag::pinvoke) != 0;
}

/// Whether a struct, a `bool` or a `char` is depends on more than the signature.
bool is_never_blittable(Element element) {
  using enum Element;
  return element == string || element == object || element == class_type || element == by_ref || element == vector ||
         element == array;
}

} // namespace

ReasonFinder::ReasonFinder(const R2rImage& image, ModuleIndex module, CalledMethods& called)
    : image_(image), module_(module), assembly_(*image.modules().find(module)), metadata_(assembly_.metadata()),
      is_core_library_(metadata_.assembly_name() == core_library_name),
      has_fewer_obstacles_(compiler_rules_of(image.version()).has_fewer_obstacles), unstable_(assembly_, module),
      obstacles_(image, module, unstable_), roots_(image, module, called) {}

LikelyReason ReasonFinder::explain(const Method& variant) {
  if (roots_.is_made_on_demand(variant) && roots_.is_unreached(variant)) {
    return {Reason::not_awaited};
  }
  const Token method = variant.token;
  const std::optional<IlBody> il = image_.originals().stored_il(module_, method);
  if (const Found found = certain_reason(method, il)) {
    return *found;
  }
  if (const Found found = from_roots(variant)) {
    return *found;
  }
  const std::optional<Obstacle> obstacle = il ? obstacles_.find(method, *il) : std::nullopt;
  if (obstacle && obstacle->certainty <= (has_fewer_obstacles_ ? Certainty::always : Certainty::usually)) {
    return from_obstacle(method, *obstacle);
  }
  if (is_native_import(metadata_, method)) {
    return {Reason::pinvoke};
  }
  if (const Found found = from_static_initializer(method)) {
    return *found;
  }
  if (obstacle) {
    return from_obstacle(method, *obstacle);
  }
  if (const Found found = from_signature(method, false)) {
    return *found;
  }
  if (is_core_library_ && assembly_.has_attribute(method, "System.Runtime.CompilerServices.IntrinsicAttribute")) {
    return {Reason::hardware_intrinsics, "[Intrinsic]"};
  }
  if (is_generic(method) && !roots_.is_root(method)) {
    return {Reason::open_generic, "its callers' type arguments seem to lie outside the version bubble"};
  }
  if (image_.originals().is_stripped(module_, method)) {
    return {Reason::unknown, "its IL was stripped"};
  }
  return from_references(method).value_or(LikelyReason{});
}

ReasonFinder::Found ReasonFinder::certain_reason(Token method, const std::optional<IlBody>& il) {
  Found found = from_marks(method);
  if (!found && il && only_throws(*il)) {
    return LikelyReason{Reason::always_throws};
  }
  found = found ? found : from_kind(method);
  found = found ? found : from_marshalling(method);
  found = found ? found : from_signature(method, true);
  return found ? found : from_struct_constraint(method);
}

ReasonFinder::Found ReasonFinder::from_roots(const Method& method) {
  if (image_.header().table.has_flag(partial_image_flag)) {
    return LikelyReason{Reason::partial_image};
  }
  return roots_.is_unreached(method)
             ? Found({Reason::inlined_or_unused, roots_.is_inlined(method.token) ? "inlined" : ""})
             : std::nullopt;
}

ReasonFinder::Found ReasonFinder::from_marks(Token method) const {
  const uint32_t implementation = metadata_.value(column::method_impl_flags, row_of(method));
  if ((implementation & implementation_flag::aggressive_optimization) != 0) {
    return LikelyReason{Reason::aggressive_optimization};
  }
  if (assembly_.has_attribute(method, "System.Runtime.BypassReadyToRunAttribute")) {
    return LikelyReason{Reason::bypassed};
  }
  if (assembly_.has_attribute(method, "System.Runtime.CompilerServices.UnsafeAccessorAttribute")) {
    return LikelyReason{Reason::unsafe_accessor};
  }
  return std::nullopt;
}

ReasonFinder::Found ReasonFinder::from_kind(Token method) const {
  const uint32_t flags = metadata_.value(column::method_flags, row_of(method));
  const uint32_t implementation = metadata_.value(column::method_impl_flags, row_of(method));
  if ((implementation & implementation_flag::synchronized) != 0 && (flags & method_flag::is_static) != 0) {
    return LikelyReason{Reason::runtime_helper, "static and Synchronized"};
  }
  if (!is_core_library_) {
    return std::nullopt;
  }
  const std::string& owner = assembly_.type_name(assembly_.owner_of(method)).text;
  for (const std::string_view family : {"X86.", "Arm.", "Wasm."}) {
    constexpr std::string_view intrinsics = "System.Runtime.Intrinsics.";
    if (owner.starts_with(intrinsics) && owner.compare(intrinsics.size(), family.size(), family) == 0) {
      return LikelyReason{Reason::hardware_intrinsics, "it is an instruction"};
    }
  }
  if (assembly_.has_attribute(method, "System.Runtime.CompilerServices.CompExactlyDependsOnAttribute")) {
    return LikelyReason{Reason::hardware_intrinsics, "[CompExactlyDependsOn]"};
  }
  return std::nullopt;
}

ReasonFinder::Found ReasonFinder::from_marshalling(Token method) {
  constexpr uint32_t sets_last_error = 0x40;
  if (!is_native_import(metadata_, method)) {
    return std::nullopt;
  }
  const RowRange import = metadata_.find_rows(import_method, method);
  if (import.size() > 0 && (metadata_.value(import_flags, import.first) & sets_last_error) != 0) {
    return LikelyReason{Reason::pinvoke, "SetLastError = true"};
  }
  if ((metadata_.value(column::method_impl_flags, row_of(method)) & implementation_flag::preserves_signature) == 0) {
    return LikelyReason{Reason::pinvoke, "PreserveSig = false"};
  }
  types_.clear();
  const MethodSignature signature = read_method_signature(assembly_.member_signature(method), module_, types_);
  for (const Types types : {signature.parameters, signature.result}) {
    for (TypeList each = types_[types]; !each.empty(); each = each.rest()) {
      if (is_never_blittable(each.front().element)) {
        Text evidence;
        NamePrinter(image_.modules()).type(evidence << "marshals ", each.front());
        return LikelyReason{Reason::pinvoke, evidence.str()};
      }
    }
  }
  return std::nullopt;
}

/// The compiler makes an instance for reference types by itself, and others only where the image's code needs them.
ReasonFinder::Found ReasonFinder::from_struct_constraint(Token method) const {
  constexpr uint32_t value_type_constraint = 0x08;
  for (const Token owner : {method, assembly_.owner_of(method)}) {
    const RowRange parameters = assembly_.generic_parameters(owner);
    for (uint32_t row = parameters.first; row < parameters.end; ++row) {
      if ((metadata_.value(generic_param_flags, row) & value_type_constraint) != 0) {
        return LikelyReason{Reason::open_generic,
                            concat("where ", Escaped{metadata_.string(column::generic_param_name, row)}, " : struct")};
      }
    }
  }
  return std::nullopt;
}

ReasonFinder::Found ReasonFinder::from_signature(Token method, bool only_if_certain) {
  types_.clear();
  const MethodSignature signature = read_method_signature(assembly_.member_signature(method), module_, types_);
  if (signature.is_vararg) {
    return LikelyReason{Reason::varargs};
  }
  for (TypeList each = types_[signature.parameters]; !each.empty(); each = each.rest()) {
    const std::optional<Reason> reason = unstable_.of(each.front());
    // Vectors have a known layout in the version bubble of the core library.
    const bool is_certain = !has_fewer_obstacles_ && (!is_core_library_ || reason == Reason::unstable_layout);
    if (reason && (is_certain || !only_if_certain)) {
      Text evidence;
      NamePrinter names(image_.modules());
      names.set_scope(assembly_, method);
      names.type(evidence << "takes ", each.front());
      return LikelyReason{*reason, evidence.str()};
    }
  }
  return std::nullopt;
}

bool ReasonFinder::is_generic(Token method) const {
  return assembly_.generic_parameters(method).size() > 0 ||
         assembly_.generic_parameters(assembly_.owner_of(method)).size() > 0;
}

/// Shared generic code has to run the static constructor of a type that is not `beforefieldinit`.
ReasonFinder::Found ReasonFinder::from_static_initializer(Token method) const {
  constexpr uint32_t before_field_init = 0x100000;
  const Token type = assembly_.owner_of(method);
  const bool may_be_first_use = (metadata_.value(column::method_flags, row_of(method)) & method_flag::is_static) != 0 ||
                                assembly_.member_name(method) == ".ctor";
  if (has_fewer_obstacles_ || !is_generic(method) || !may_be_first_use ||
      (metadata_.value(column::type_def_flags, row_of(type)) & before_field_init) != 0) {
    return std::nullopt;
  }
  return LikelyReason{Reason::runtime_helper, "shared generic code that must initialize its type"};
}

ReasonFinder::Found ReasonFinder::from_references(Token method) {
  if (!uses_) {
    uses_.emplace(image_, module_);
  }
  const std::optional<std::string_view> name = uses_->unused_by_compiled_code(method);
  return name ? Found({Reason::missing_reference, concat("no compiled method uses ", Escaped{*name})}) : std::nullopt;
}

LikelyReason ReasonFinder::from_obstacle(Token method, const Obstacle& obstacle) const {
  Text evidence;
  IlPrinter printer(image_.modules());
  printer.start(module_, obstacle.method);
  if (obstacle.method != method) {
    printer.token(evidence << "in ", obstacle.method);
    evidence << ", ";
  }
  printer.instruction(evidence << IlLabel{obstacle.instruction.offset} << ": ", obstacle.instruction);
  return {obstacle.reason, evidence.str()};
}

} // namespace r2rscope

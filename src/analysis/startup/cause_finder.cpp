#include "analysis/startup/cause_finder.h"

#include "base/escape.h"
#include "formats/r2r/codec/fixup.h"
#include "model/method_reader.h"
#include "os/path.h"
#include "sources/input/identity.h"

#include <re2/re2.h>

#include <algorithm>

namespace r2rscope {

namespace {

constexpr const char* instruction_set_switches = "(DOTNET|COMPlus)_(Enable(AVX|SSE|AES|BMI|FMA|LZCNT|POPCNT|MOVBE|"
                                                 "PCLMUL|HWIntrinsic|Arm64)\\w*=0|MaxVectorTBitWidth=\\w+)";
constexpr const char* precompiled_code_switches = "(DOTNET|COMPlus)_ReadyToRun=0";

Method definition_in(const AssemblyCode& home, const MethodIdentity& method) {
  return {.module = home.module, .token = method.token, .is_async_variant = method.is_async_variant};
}

FoundCause from_reason(const LikelyReason& likely) {
  return {likely.reason == Reason::not_awaited ? cause::async_variant : text_of(likely.reason).code, likely.evidence};
}

/// The generic arguments of a method's type, if that has any.
TypeList arguments_of_owner(const MemberReference& instance, const TypeStore& types) {
  return instance.owner.count > 0 ? TypeList::children_of(types[instance.owner].front()).rest() : TypeList();
}

/// Calls `visit` with each struct and enum among these and within them. The only class there is __Canon.
template <class Visit> void for_each_value_type(TypeList types, const Visit& visit) {
  for (; !types.empty(); types = types.rest()) {
    for (const TypeNode& node : std::span(&types.front(), types.front().extent)) {
      if (node.element == Element::value_type) {
        visit(node);
      }
    }
  }
}

} // namespace

FoundCause CauseFinder::explain(const MethodIdentity& method, const LoadedModule& loaded,
                                const TimedCompilation& compilation) {
  const Escaped assembly{files_.name(method.module)};
  if (compilation.was_rejected) {
    return explain_rejected(method);
  }
  const AssemblyCode& home = images_.of(method.module);
  if (home.code == nullptr && home.failure.empty()) {
    return {loaded.uses_precompiled_code ? cause::unknown : cause::not_precompiled, concat(assembly)};
  }
  if (!loaded.uses_precompiled_code || (home.code != nullptr && home.code->failed_condition())) {
    return {cause::image_refused, concat(assembly, ": ", why_refused(home, loaded))};
  }
  if (home.code == nullptr) {
    return {cause::unknown, concat(assembly, " cannot be read: ", home.failure)};
  }
  if (!method.instance.empty()) {
    return explain_instance(method, home);
  }
  if (!home.code->bodies_of(definition_in(home, method)).empty()) {
    return {cause::image_refused,
            concat(assembly, ": the runtime passed its code over", switches(instruction_set_switches))};
  }
  return from_reason(home.code->explain(definition_in(home, method)));
}

std::string CauseFinder::switches(const char* pattern) const {
  const RE2 wanted(pattern);
  Text found;
  for (const std::string& variable : facts_.environment) {
    if (RE2::FullMatch(variable, wanted)) {
      found << (found.empty() ? " (" : ", ") << Escaped{variable};
    }
  }
  return (found << (found.empty() ? "" : ")")).str();
}

std::string CauseFinder::why_refused(const AssemblyCode& home, const LoadedModule& loaded) {
  if (loaded.uses_precompiled_code) {
    return concat(home.code->failed_condition().value_or(""), " failed", switches(instruction_set_switches));
  }
  if (const std::string set = switches(precompiled_code_switches); !set.empty()) {
    return "precompiled code is turned off" + set;
  }
  if (home.code == nullptr) {
    return home.failure;
  }
  const Version runtime =
      identify(files_.core_library().file.bytes(), Diagnostics::unreported()).header.value_or(ImageHeader()).version;
  if (const Version own = home.code->image().version(); own.major != runtime.major) {
    return concat("it is of ReadyToRun ", own.major, ", and the runtime of ", runtime.major);
  }
  return "it was loaded from memory or into a collectible or second context, or a profiler turned precompiled code off";
}

/// An instance can be in the image of its definition, or of one of its arguments.
FoundCause CauseFinder::explain_rejected(const MethodIdentity& method) {
  std::vector<ModuleIndex> places{method.module};
  types_.clear();
  const MemberReference instance = instance_of(method, types_);
  for (const TypeList arguments : {arguments_of_owner(instance, types_), types_[instance.arguments]}) {
    for_each_value_type(arguments, [&](const TypeNode& type) { places.push_back(type.module); });
  }
  const std::string name = names_.method(method, MethodStyle::reference);
  for (const ModuleIndex place : places) {
    const LoadedCode* code = images_.of(place).code;
    const std::optional<ModuleIndex> module =
        code != nullptr ? code->image().modules().find_by_name(files_.name(method.module)) : std::nullopt;
    if (!module) {
      continue;
    }
    MethodReader reader(code->image());
    for (const Method* body : code->bodies_of(definition_in({.module = *module}, method))) {
      if (method.instance.empty() || reader.name(*body, MethodStyle::reference).view() == name) {
        return {cause::code_rejected, code->failed_condition(*body) + switches(instruction_set_switches)};
      }
    }
  }
  return {cause::code_rejected, {}};
}

FoundCause CauseFinder::explain_instance(const MethodIdentity& method, const AssemblyCode& home) {
  const Method definition = definition_in(home, method);
  const bool has_other_instances = !home.code->bodies_of(definition).empty();
  const LikelyReason likely = has_other_instances ? LikelyReason{} : home.code->explain(definition);
  using enum Reason;
  if (std::ranges::count(std::array{aggressive_optimization, bypassed, always_throws, unsafe_accessor}, likely.reason) >
      0) {
    return from_reason(likely);
  }
  if (std::optional<std::string> detail = foreign_argument(method, home)) {
    return {cause::cross_image_generic, std::move(*detail)};
  }
  if (method.is_async_variant && !is_runtime_async(*files_.find(method.module), method.token)) {
    return {cause::async_variant, {}};
  }
  if (std::ranges::count(std::array{unknown, open_generic, inlined_or_unused, missing_reference}, likely.reason) == 0) {
    return from_reason(likely);
  }
  return {cause::unseen_generic, concat("only ", Escaped{text_of(home.code->image().file().path().filename())},
                                        " may hold it, and the compiler found no call to it there")};
}

/// An image holds an instance only if its version bubble has the definition and each argument. Classes do not count,
/// since they share one instance.
std::optional<std::string> CauseFinder::foreign_argument(const MethodIdentity& method, const AssemblyCode& home) {
  types_.clear();
  const MemberReference instance = instance_of(method, types_);
  const TypeList of_owner = arguments_of_owner(instance, types_);
  std::optional<std::string> detail;
  for (const TypeList arguments : {of_owner, types_[instance.arguments]}) {
    for_each_value_type(arguments, [&](const TypeNode& type) {
      if (!detail && images_.of(type.module).code != home.code) {
        Text text;
        NamePrinter(files_).type(text, type);
        detail = concat(text.view(), " is in ", Escaped{files_.name(type.module)}, ", outside the version bubble of ",
                        Escaped{files_.name(method.module)});
      }
    });
  }
  const Modules& bubble = home.code->image().modules();
  if (detail || std::ranges::count(bubble.compiled(), core_library_name,
                                   [&](ModuleIndex each) { return bubble.name(each); }) > 0) {
    return detail;
  }
  detail = constrained_primitive(method, files_.find(method.module)->owner_of(method.token), of_owner);
  return detail ? detail : constrained_primitive(method, method.token, types_[instance.arguments]);
}

/// A primitive may stand in any image, unless a constraint leads to its methods, which are the core library's.
std::optional<std::string> CauseFinder::constrained_primitive(const MethodIdentity& method, Token owner,
                                                              TypeList arguments) {
  constexpr Column constrained_parameter{Table::generic_param_constraint, 0};
  const Assembly& assembly = *files_.find(method.module);
  const RowRange parameters = assembly.generic_parameters(owner);
  for (uint32_t row = parameters.first; row < parameters.end && !arguments.empty();
       ++row, arguments = arguments.rest()) {
    const Element element = arguments.front().element;
    const bool is_primitive =
        element < Element::string || element == Element::native_int || element == Element::native_uint;
    if (is_primitive &&
        assembly.metadata().find_rows(constrained_parameter, make_token(Table::generic_param, row)).size() > 0) {
      Text text;
      NamePrinter(files_).type(text, arguments.front());
      return concat(Escaped{assembly.metadata().string(column::generic_param_name, row)}, " has a constraint, so ",
                    text.view(), " counts as the core library's, outside the version bubble of ",
                    Escaped{files_.name(method.module)});
    }
  }
  return std::nullopt;
}

} // namespace r2rscope

#include "sources/process/identity_printer.h"

#include "base/escape.h"
#include "sources/capture/capture_layout.h"

namespace r2rscope {

Method definition_of(const MethodIdentity& method) {
  return {.module = method.module, .token = method.token, .is_async_variant = method.is_async_variant};
}

MemberReference instance_of(const MethodIdentity& method, TypeStore& types) {
  return read_instance(definition_of(method), Bytes(method.instance), types);
}

std::string IdentityPrinter::method(const MethodIdentity& method, MethodStyle style) {
  types_.clear();
  if (!method.name.empty()) {
    return dynamic_method(method, style);
  }
  Text text;
  names_.method(text, instance_of(method, types_), types_, style);
  return text.str();
}

std::string IdentityPrinter::definition(const MethodIdentity& method) {
  MethodIdentity generic = method;
  generic.instance.clear();
  return this->method(generic, MethodStyle::declaration);
}

std::string IdentityPrinter::dynamic_method(const MethodIdentity& method, MethodStyle style) {
  Text text;
  if (method.signature.empty()) {
    // The runtime writes a signature as `instance int32  (class System.String)`.
    const std::string_view reported = method.reported_signature;
    const size_t gap = std::min(reported.find("  ("), reported.size());
    if (style == MethodStyle::declaration && gap > 0) {
      text << Escaped{reported.substr(0, gap)} << ' ';
    }
    return (text << Escaped{method.name} << Escaped{reported.substr(std::min(gap + 2, reported.size()))}).str();
  }
  const MethodSignature signature = read_method_signature(Bytes(method.signature), {}, types_);
  if (style == MethodStyle::declaration) {
    names_.type(text, types_[signature.result].front());
    text << ' ';
  }
  text << Escaped{method.name} << '(';
  Separator comma;
  for (TypeList rest = types_[signature.parameters]; !rest.empty(); rest = rest.rest()) {
    names_.type(text << comma, rest.front());
  }
  return (text << ')').str();
}

std::string IdentityPrinter::type(Bytes signature) {
  types_.clear();
  ByteReader reader(signature);
  const Types read = types_.read(reader, {}, {});
  Text text;
  names_.type(text, types_[read].front());
  return text.str();
}

std::string IdentityPrinter::field(ModuleIndex module, Token field, Bytes owner) {
  types_.clear();
  ByteReader reader(owner);
  Text text;
  names_.field(text, {.module = module, .token = field, .owner = types_.read(reader, {}, {}, owner.empty() ? 0 : 1)},
               types_);
  return text.str();
}

} // namespace r2rscope

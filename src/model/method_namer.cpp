#include "model/method_namer.h"

#include "model/name_reader.h"
#include "sources/capture/captured_code.h"

namespace r2rscope {

const Name& MethodNamer::name(const Method& method, MethodStyle style, NameDetail detail) {
  if (const CapturedCode* capture = image_.capture()) {
    const CapturedMethod& stored = capture->method(method);
    read_name(capture->records().text(style == MethodStyle::declaration ? stored.declaration : stored.reference),
              name_);
    return name_;
  }
  name_.clear();
  if (method.is_resumption_stub) {
    name_.append_variant("[resume]");
  }
  const MemberReference reference = image_.methods().reference(method, types_);
  printer_.method(name_, reference, types_, style, detail);
  return name_;
}

const Name& MethodNamer::definition(const Method& method, NameDetail detail) {
  if (const CapturedCode* capture = image_.capture()) {
    read_name(capture->records().text(capture->method(method).definition), name_);
    return name_;
  }
  return name({.module = method.module, .token = method.token}, MethodStyle::declaration, detail);
}

const Assembly* MethodNamer::naming_assembly(const Method& method) const {
  const bool is_defined = image_.capture() == nullptr && table_of(method.token) == Table::method_def;
  return is_defined ? image_.modules().find(method.module) : nullptr;
}

} // namespace r2rscope

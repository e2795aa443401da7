#include "linux/jit/method_records.h"

#include "analysis/search/find_methods.h"

#include <algorithm>

namespace r2rscope {

MethodId MethodRecords::find(uint64_t method, const CompiledBody* compiled) {
  const std::optional<Method> definition =
      compiled != nullptr && compiled->is_dynamic ? std::nullopt : assemblies_.definition(method);
  // An inlinee's record must not stand in for the better name that its own body comes with.
  if (!definition && compiled != nullptr) {
    return write_from_events(method, compiled);
  }
  MethodId& id = written_[method];
  if (id == MethodId{} && definition) {
    succeeds([&] { id = write_from_metadata(method, *definition); });
  }
  return id = id != MethodId{} ? id : write_from_events(method, compiled);
}

TextId MethodRecords::reference(uint64_t method) {
  TextId id{};
  types_.clear();
  if (assemblies_.definition(method)) {
    succeeds([&] { id = name(assemblies_.instance(method, types_), MethodStyle::reference); });
  }
  return id;
}

TextId MethodRecords::name(const MemberReference& method, MethodStyle style) {
  Text text;
  names_.method(text, method, types_, style);
  return writer_.text(text.view());
}

/// Only the file's name, since its folder says more of the machine than of the code.
uint32_t MethodRecords::document(const Document& document) {
  uint32_t& number = documents_[&document];
  return number = number != 0 ? number : writer_.add(CapturedDocument{writer_.text(document.file_name())});
}

MethodId MethodRecords::write_from_metadata(uint64_t method, const Method& definition) {
  const CodeSource& image = assemblies_.image();
  const Assembly& assembly = *image.modules().find(definition.module);
  types_.clear();
  const MemberReference instance = assemblies_.instance(method, types_);
  CapturedMethod record{
      raw(definition.module), raw(definition.token), name(instance, MethodStyle::declaration),
      name(instance, MethodStyle::reference),
      name({.module = definition.module, .token = definition.token, .async_variant = definition.is_async_variant},
           MethodStyle::declaration)};
  record.is_async_variant = definition.is_async_variant;

  const MethodSignature signature = read_method_signature(assembly.member_signature(definition.token), {}, types_);
  std::vector<TextId> arguments;
  if (signature.has_this) {
    arguments.push_back(writer_.text("this"));
  }
  for (uint32_t index = 0; index < signature.parameters.count; ++index) {
    const std::string_view given = assembly.parameter(definition.token, index).name;
    arguments.push_back(writer_.text(given.empty() ? concat("arg", arguments.size()) : given));
  }

  std::vector<CapturedPoint> points;
  std::vector<CapturedLocal> locals;
  if (MethodSource source; succeeds([&] { image.originals().read_source(definition, source); })) {
    for (const SequencePoint& point : source.points) {
      points.push_back(
          {point.il, document(*point.document), point.line, point.column, point.end_line, point.end_column});
    }
    for (const LocalVariable& local : source.locals) {
      locals.push_back({local.slot, local.start, local.end, writer_.text(local.name)});
    }
  }
  record.arguments = StoredArray<TextId>::of(arguments);
  record.points = StoredArray<CapturedPoint>::of(points);
  record.locals = StoredArray<CapturedLocal>::of(locals);
  return writer_.add(record);
}

/// A dynamic method's signature has types such as `pMT: 0x7f7397536688`, which would differ in each run.
std::string MethodRecords::without_addresses(std::string_view signature) const {
  constexpr std::string_view marker = "pMT: ";
  Text text;
  for (size_t found = 0; (found = signature.find(marker)) != std::string_view::npos;) {
    text << signature.substr(0, found);
    signature.remove_prefix(found + marker.size());
    const std::string_view address = signature.substr(0, signature.find_first_not_of("0123456789abcdefABCDEFx"));
    const auto type = events_.types.find(parse_wide_hex(address).value_or(0));
    const std::string_view name = type != events_.types.end() ? std::string_view(type->second.name) : "?";
    text << name.substr(0, name.find('`'));
    signature.remove_prefix(address.size());
  }
  return (text << signature).str();
}

MethodId MethodRecords::write_from_events(uint64_t method, const CompiledBody* compiled) {
  CapturedMethod record;
  if (compiled != nullptr) {
    // The runtime writes a signature as `instance int32  (class System.String)`.
    const std::string signature = without_addresses(compiled->signature);
    const size_t gap = std::min(signature.find("  ("), signature.size());
    const std::string reference =
        concat(compiled->type, '.', compiled->name, signature.substr(std::min(gap + 2, signature.size())));
    record.reference = writer_.text(reference);
    record.declaration = writer_.text(concat(signature.substr(0, gap), ' ', reference));
  } else {
    const auto loaded = events_.methods.find(method);
    const auto type = loaded != events_.methods.end() ? events_.types.find(loaded->second.type) : events_.types.end();
    record.reference = record.declaration =
        writer_.text(type != events_.types.end() ? concat(type->second.name, '.', loaded->second.token) : "???");
  }
  record.definition = record.declaration;
  return writer_.add(record);
}

std::vector<TextId> MethodRecords::caught_types(uint64_t method, std::span<const ExceptionClause> clauses) {
  std::vector<TextId> types(clauses.size());
  const std::optional<Method> definition = clauses.empty() ? std::nullopt : assemblies_.definition(method);
  succeeds([&] {
    const std::optional<IlBody> il = definition ? assemblies_.image().originals().il(*definition) : std::nullopt;
    for (size_t index = 0; il && index < clauses.size(); ++index) {
      // The token of an inlinee's clause may be another assembly's.
      const uint32_t token = clauses[index].type_or_filter;
      if (clauses[index].is_typed_catch() &&
          std::ranges::count(il->clauses, token, &ExceptionClause::type_or_filter) > 0) {
        Text text;
        names_.type(text, definition->module, Token{token}, definition->token);
        types[index] = writer_.text(text.view());
      }
    }
  });
  return types;
}

} // namespace r2rscope

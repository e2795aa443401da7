#include "sources/process/method_records.h"

#include "sources/capture/captured_source.h"
#include "sources/input/identity.h"

#include <algorithm>

namespace r2rscope {
namespace {

ModuleList list_of(const ModuleFiles& files) {
  ModuleList list{.are_needed = false};
  for (const ModuleFile& module : files.all()) {
    list.entries.push_back({.name = module.name, .file = module.file});
  }
  return list;
}

} // namespace

MethodRecords::MethodRecords(const ModuleFiles& files, CaptureWriter& writer)
    : writer_(writer), program_(files.program(), {}), finder_(files.program(), {}, nullptr),
      modules_(list_of(files), no_addresses_, finder_),
      originals_(program_, modules_, read_il_file, {}, Diagnostics::unreported()), names_(modules_) {
  for (const ModuleFile& module : files.all().subspan(1)) {
    const Guid mvid = module.assembly ? module.assembly->metadata().mvid() : Guid{};
    writer.add(CapturedModule{writer.text(module.name), module.assembly ? Bytes(mvid.bytes) : Bytes()});
  }
}

MethodId MethodRecords::find(const MethodIdentity& method) {
  MethodId& id = written_[&method];
  if (id == MethodId{} && !succeeds([&] { id = write_method(method); })) {
    const TextId unknown = writer_.text("???");
    id = writer_.add(CapturedMethod{.declaration = unknown, .reference = unknown, .definition = unknown});
  }
  return id;
}

std::vector<TextId> MethodRecords::argument_names(const Assembly& assembly, Token method) {
  const MethodSignature signature = read_signature_header(assembly.member_signature(method));
  std::vector<TextId> arguments;
  if (signature.has_this) {
    arguments.push_back(writer_.text("this"));
  }
  for (uint32_t index = 0; index < signature.parameters.count; ++index) {
    const std::string_view given = assembly.parameter(method, index).name;
    arguments.push_back(writer_.text(given.empty() ? concat("arg", arguments.size()) : given));
  }
  return arguments;
}

MethodId MethodRecords::write_method(const MethodIdentity& method) {
  CapturedMethod record{.declaration = writer_.text(names_.method(method, MethodStyle::declaration)),
                        .reference = writer_.text(names_.method(method, MethodStyle::reference)),
                        .definition = writer_.text(names_.definition(method))};
  std::vector<TextId> arguments;
  CapturedSource kept;
  if (const Assembly* assembly = modules_.find(method.module)) {
    record.module = raw(method.module);
    record.token = raw(method.token);
    record.is_async_variant = method.is_async_variant;
    record.instance = Bytes(method.instance);
    arguments = argument_names(*assembly, method.token);
  }
  if (MethodSource source;
      record.module != 0 && succeeds([&] { originals_.read_source(definition_of(method), source); })) {
    kept = CapturedSource::of(source, writer_);
  }
  record.arguments = StoredArray<TextId>::of(arguments);
  record.points = StoredArray<CapturedPoint>::of(kept.points);
  record.locals = StoredArray<CapturedLocal>::of(kept.locals);
  return writer_.add(record);
}

std::vector<TextId> MethodRecords::caught_types(const MethodIdentity& method,
                                                std::span<const ExceptionClause> clauses) {
  std::vector<TextId> types(clauses.size());
  succeeds([&] {
    const std::optional<IlBody> il = clauses.empty() ? std::nullopt : originals_.il(definition_of(method));
    for (size_t index = 0; il && index < clauses.size(); ++index) {
      // The token of an inlinee's clause may be another assembly's.
      const uint32_t token = clauses[index].type_or_filter;
      if (clauses[index].is_typed_catch() &&
          std::ranges::count(il->clauses, token, &ExceptionClause::type_or_filter) > 0) {
        Text text;
        NamePrinter(modules_).type(text, method.module, Token{token}, method.token);
        types[index] = writer_.text(text.view());
      }
    }
  });
  return types;
}

const MethodCalls& MethodRecords::calls(const MethodIdentity& method) {
  const auto [entry, is_new] = calls_.try_emplace(std::tuple(method.module, method.token, method.is_async_variant));
  MethodCalls& found = entry->second;
  if (const Assembly* assembly = is_new ? modules_.find(method.module) : nullptr) {
    succeeds([&] {
      found.key = CalleeKey::of(*assembly, method.token);
      if (const std::optional<IlBody> il = originals_.il(definition_of(method))) {
        found.calls = find_il_calls(*assembly, *il);
      }
    });
  }
  return found;
}

} // namespace r2rscope

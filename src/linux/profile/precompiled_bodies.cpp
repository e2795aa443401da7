#include "linux/profile/precompiled_bodies.h"

#include "sources/capture/captured_source.h"

namespace r2rscope {

PrecompiledBodies::PrecompiledBodies(const CodeSource& image, CaptureWriter& writer)
    : image_(image), writer_(writer),
      lister_(image, {.positions = false, .unwind = false, .gc = false, .variables = false, .lines = false}),
      names_(image) {
  lister_.read_all_tables();
}

bool PrecompiledBodies::write(const Method& method, uint64_t base, Diagnostics& diagnostics) {
  const Listing* listing = lister_.list(method, diagnostics);
  return listing != nullptr && diagnostics.attempt([&] { write_body(lister_.body(), *listing, base); });
}

MethodId PrecompiledBodies::write_method(const MethodBody& body) {
  const Assembly* assembly = image_.modules().find(body.module);
  const Guid mvid = assembly != nullptr ? assembly->metadata().mvid() : Guid{};
  const uint32_t module =
      assembly != nullptr
          ? writer_.find_or_add(CapturedModule{writer_.text(image_.modules().name(body.module)), Bytes(mvid.bytes)})
          : 0;

  std::vector<TextId> arguments;
  arguments.reserve(body.argument_names.size());
  for (const TextSpan name : body.argument_names) {
    arguments.push_back(writer_.text(body.texts.view(name)));
  }
  const CapturedSource source = CapturedSource::of(body.source, writer_);
  return writer_.find_or_add(
      CapturedMethod{.module = module,
                     .token = raw(body.token),
                     .declaration = writer_.text(body.name.view()),
                     .reference = writer_.text(names_.name(body.method, MethodStyle::reference).view()),
                     .definition = writer_.text(names_.definition(body.method).view()),
                     .arguments = StoredArray<TextId>::of(arguments),
                     .points = StoredArray<CapturedPoint>::of(source.points),
                     .locals = StoredArray<CapturedLocal>::of(source.locals),
                     .is_async_variant = body.method.is_async_variant});
}

void PrecompiledBodies::write_body(const MethodBody& body, const Listing& listing, uint64_t base) {
  ByteWriter code;
  ByteWriter unwind;
  std::vector<CapturedFunction> functions;
  for (const Function& function : body.functions) {
    functions.push_back({static_cast<uint32_t>(function.code.size()), static_cast<uint32_t>(unwind.size())});
    code.append(function.code.span());
    unwind.append(function.unwind_bytes.span());
  }

  std::vector<TextId> caught_types;
  caught_types.reserve(body.clauses.size());
  for (size_t clause = 0; clause < body.clauses.size(); ++clause) {
    caught_types.push_back(writer_.text(body.texts.view(body.caught_types[clause])));
  }

  std::vector<CapturedTarget> targets;
  uint32_t native = 0;
  for (const Line& line : listing.lines) {
    if (line.kind == LineKind::instruction && line.name.size > 0) {
      targets.push_back({native, writer_.text(listing.text.view(line.name))});
    }
    native += line.size;
  }

  writer_.add(CapturedBody{.method = write_method(body),
                           .address = base + raw(body.rva),
                           .tier = writer_.text("ReadyToRun"),
                           .code = Bytes(code.bytes()),
                           .functions = StoredArray<CapturedFunction>::of(functions),
                           .unwind = Bytes(unwind.bytes()),
                           .gc = body.gc_bytes,
                           .debug = body.debug_bytes,
                           .clauses = StoredArray<ExceptionClause>::of(body.clauses),
                           .caught_types = StoredArray<TextId>::of(caught_types),
                           .targets = StoredArray<CapturedTarget>::of(targets)});
}

} // namespace r2rscope

// ECMA-335: metadata, signatures, IL and portable PDBs.

#include "formats/metadata/state_machines.h"
#include "formats/pdb/portable_pdb.h"
#include "formats/r2r/codec/fixup.h"
#include "model/il_printer.h"
#include "sources/r2r/fixup_printer.h"
#include "targets.h"

namespace r2rscope::fuzz {
namespace {

/// Module 1 is missing, and every other is this one.
class OneAssembly final : public AssemblySet {
public:
  explicit OneAssembly(Bytes root) : assembly_(root) {}

  const Assembly* find(ModuleIndex module) const override { return raw(module) == 1 ? nullptr : &assembly_; }
  std::string_view name(ModuleIndex /*module*/) const override { return "Fuzzed"; }

private:
  Assembly assembly_;
};

/// What tokens stand for where the input has no metadata of its own.
const OneAssembly& demo_assembly() {
  static const InputFile file = InputFile::open(samples() / "il/Demo.dll");
  static const OneAssembly assembly(file.bytes().from(file.bytes().chars().find("BSJB")));
  return assembly;
}

/// More rows would only repeat the same steps more slowly.
template <class Visit> void for_first_rows(uint32_t rows, Table table, const Visit& visit) {
  for (uint32_t row = 1; row <= std::min(rows, 64U); ++row) {
    attempt([&] { visit(make_token(table, row)); });
  }
}

} // namespace

void metadata(Bytes input) {
  const OneAssembly assemblies(input);
  const Assembly& assembly = *assemblies.find({});
  const Metadata& tables = assembly.metadata();
  const auto for_rows = [&](Table table, const auto& visit) { for_first_rows(tables.rows(table), table, visit); };
  Text text;
  attempt([&] { text << tables.assembly_name() << tables.mvid(); });
  NamePrinter names(assemblies);
  IlPrinter printer(assemblies);
  for (const Table table : {Table::type_def, Table::type_ref, Table::type_spec, Table::exported_type}) {
    for_rows(table, [&](Token type) { names.type(text, {}, type); });
  }
  for_rows(Table::type_def, [&](Token type) { assembly.interface_method(type, 1); });
  for_rows(Table::method_def, [&](Token method) {
    names.method(text, {.token = method}, {}, MethodStyle::declaration);
    move_next_methods(assembly, {&method, 1});
  });
  printer.start({}, make_token(Table::method_def, 1));
  for (const Table table : {Table::field, Table::member_ref, Table::method_spec, Table::stand_alone_sig}) {
    for_rows(table, [&](Token token) { printer.token(text, token); });
  }
  printer.token(text, make_token(Table::user_string, 1));
}

void signature(Bytes input) {
  const Target target = target_of(input.read<uint8_t>(0));
  const Bytes blob = input.from(1);
  Text text;
  attempt([&] {
    const Fixup fixup = decode_fixup(blob, target.features, target.architecture->traits().pointer_size);
    Name name;
    print_fixup(name, fixup, demo_assembly(), target.features, NameDetail::whole);
    name.without_ordinals();
  });
  TypeStore types;
  const Types result = read_method_signature(blob, {}, types).result;
  NamePrinter(demo_assembly()).type(text, types[result].front());
}

void il(Bytes input) {
  const IlBody body = IlBody::read(input);
  TypeStore types;
  attempt([&] { body.local_types(demo_assembly().find({})->metadata(), {}, types); });
  IlPrinter printer(demo_assembly());
  printer.start({}, make_token(Table::method_def, 1));
  Text text;
  for (const IlInstruction& instruction : body.instructions()) {
    attempt([&] { printer.instruction(text, instruction); });
  }
}

void pdb(Bytes input) {
  const PortablePdb file(file_of(input));
  Text text;
  for_first_rows(file.document_count(), Table::document, [&](Token token) {
    const Document& document = file.document(row_of(token));
    attempt([&] { file.embedded_source(document); });
    text << file.url_of(document);
  });
  MethodSource source;
  for_first_rows(Metadata(input).rows(Table::method_debug_information), Table::method_def, [&](Token method) {
    file.read_method(method, source);
    source.documents();
    source.local_at(0, 1);
    if (const SequencePoint* point = source.point_at(1)) {
      text << FileAndLine{*point};
    }
  });
}

} // namespace r2rscope::fuzz

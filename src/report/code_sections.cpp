// The sections that locate code and what it refers to.

#include "formats/r2r/codec/gc_ref_map.h"
#include "formats/r2r/codec/native_format.h"
#include "model/method_reader.h"
#include "report/keys.h"
#include "report/section_writers.h"
#include "sources/r2r/image_references.h"

#include <array>

namespace r2rscope {
namespace {

constexpr Key function_key{"function", "Function"};

void write_gc_ref_map(Sink& sink, const GcRefMap& map) {
  static constexpr Key pop_key{"stack_pop", "StackPop"};
  static constexpr Key map_key{"gc_ref_map", "GCRefMap"};
  static constexpr Key position_key{"position", ""};
  static constexpr Key kind_key{"kind", ""};
  if (map.stack_pop) {
    sink.number(pop_key, *map.stack_pop);
  }
  const Sink::Scope list = sink.list(map_key);
  for (const GcRefMap::Argument& argument : map.arguments) {
    const Sink::Scope pair = sink.item(Layout::line);
    sink.number(position_key, argument.position);
    sink.text(kind_key, Named{gc_ref_kind_names(), argument.kind});
  }
}

void write_cells(const SectionContext& context, uint32_t section_index) {
  static constexpr Key cells_key{"cells", ""};
  const Imports& imports = context.image.imports();
  const ImportSection& section = imports.sections()[section_index];
  std::optional<ByteReader> maps;
  if (section.stored.gc_ref_maps != Rva{} && section.cell_count > 0) {
    context.diagnostics.attempt(
        [&] { maps = first_gc_ref_map(context.image.addresses().at(section.stored.gc_ref_maps, "GC ref map")); });
  }
  const Sink::Scope list = context.sink.list(cells_key);
  for (CellIndex cell{section_index, 0}; cell.cell < section.cell_count; ++cell.cell) {
    const Sink::Scope line = context.line();
    context.sink.number(key::index, cell.cell);
    context.sink.address(key::rva, imports.address(cell));
    // A damaged signature is reported with the cell's name.
    succeeds([&] {
      const Fixup fixup = imports.fixup(cell);
      context.sink.text(key::kind, fixup.lookup != nullptr ? fixup.lookup->name : "",
                        fixup.lookup != nullptr ? " " : "", fixup.kind != nullptr ? fixup.kind->name : "Unknown");
      context.sink.bytes(key::signature, imports.signature(cell).slice(0, fixup.size));
    });
    const bool callee_pops = context.image.architecture().traits().pushes_arguments;
    if (maps &&
        !context.diagnostics.attempt([&] { write_gc_ref_map(context.sink, read_gc_ref_map(*maps, callee_pops)); })) {
      maps.reset();
    }
    context.cell_name(key::name, cell);
  }
}

void write_owner(const SectionContext& context, MethodReader& reader, std::optional<uint32_t> function) {
  const std::span<const Method> owners =
      function ? context.image.methods().owners_of(*function) : std::span<const Method>();
  if (!owners.empty()) {
    context.name(key::method, [&](Text& out) { reader.print_name(out, owners.front(), MethodStyle::reference); });
  }
}

template <class Belongs> void write_entry_points(const SectionContext& context, const Belongs& belongs) {
  static constexpr Key fixups_key{"fixups_rva", "FixupsRVA", Style::address};
  MethodReader reader(context.image);
  const Sink::Scope list = context.sink.list(key::entries);
  for (const Method& method : context.image.methods().all()) {
    if (belongs(method)) {
      const Sink::Scope line = context.line();
      context.sink.text(key::token, method.token);
      context.sink.number(function_key, method.function);
      if (method.fixups != Rva{}) {
        context.sink.address(fixups_key, method.fixups);
      }
      context.name(key::method, [&](Text& out) { reader.print_name(out, method, MethodStyle::declaration); });
    }
  }
}

} // namespace

void write_imports(const SectionContext& context) {
  static constexpr Key section_key{"", "ImportSection"};
  static constexpr Key cell_size_key{"cell_size", "EntrySize"};
  const Sink::Scope list = context.sink.list(key::entries);
  for (uint32_t index = 0; index < context.image.imports().sections().size(); ++index) {
    const ImportSection& section = context.image.imports().sections()[index];
    const Sink::Scope record = context.sink.record(section_key, Layout::paragraph);
    context.sink.number(key::index, index);
    context.sink.address(key::rva, section.stored.cells.rva);
    context.sink.number(key::size, section.stored.cells.size);
    context.sink.number(cell_size_key, section.cell_size);
    context.sink.text(key::type, Named{import_type_names(), section.stored.type});
    context.sink.flags(key::flags, {import_flag_names(), section.stored.flags});
    write_cells(context, index);
  }
}

void write_runtime_functions(const SectionContext& context) {
  static constexpr Key unwind_key{"unwind_rva", "UnwindRVA", Style::address};
  MethodReader reader(context.image);
  const Sink::Scope list = context.sink.list(key::entries);
  for (uint32_t index = 0; index < context.image.functions().size(); ++index) {
    context.diagnostics.attempt([&] {
      const FunctionEntry entry = context.image.functions()[index];
      const Sink::Scope line = context.line();
      context.sink.number(key::index, index);
      context.sink.address(key::rva, entry.code.rva);
      context.sink.number(key::size, entry.code.size);
      context.sink.address(unwind_key, entry.unwind);
      write_owner(context, reader, index);
    });
  }
}

void write_method_entry_points(const SectionContext& context) {
  write_entry_points(
      context, [&](const Method& method) { return method.signature == Rva{} && method.module == context.module; });
}

void write_instance_entry_points(const SectionContext& context) {
  write_entry_points(context,
                     [](const Method& method) { return method.signature != Rva{} && !method.is_resumption_stub; });
}

void write_exception_info(const SectionContext& context) {
  static constexpr Key clauses_key{"clauses_rva", "ClausesRVA", Style::address};
  static constexpr Key count_key{"clause_count", "Clauses"};
  MethodReader reader(context.image);
  const Sink::Scope list = context.sink.list(key::entries);
  for (size_t index = 0; index < exception_entry_count(context.bytes); ++index) {
    const MethodClauses entry = read_exception_entry(context.bytes, index);
    const Rva method = context.image.architecture().code_address(entry.method);
    const Sink::Scope line = context.line();
    context.sink.address(key::rva, method);
    context.sink.address(clauses_key, entry.clauses.rva);
    context.sink.number(count_key, entry.clauses.size / uint32_t{sizeof(ExceptionClause)});
    write_owner(context, reader, context.image.functions().find(method));
  }
}

void write_debug_info(const SectionContext& context) {
  const NativeArray elements(context.bytes);
  const Sink::Scope list = context.sink.list(key::entries);
  for (uint32_t function = 0; function < elements.size(); ++function) {
    if (const std::optional<ByteReader> element = elements.find(function)) {
      const uint64_t position = find_debug_blob(*element).file_offset() - context.bytes.file_offset();
      const Sink::Scope line = context.line();
      context.sink.number(function_key, function);
      context.sink.address(key::rva, context.range.rva + static_cast<uint32_t>(position));
    }
  }
}

void write_thunks(const SectionContext& context) {
  static constexpr Key text_key{"text", ""};
  static constexpr Key target_key{"target", "Target"};
  const std::unique_ptr<Disassembler> code = context.image.architecture().instructions().make_disassembler(
      context.image.addresses(), {.follows_absolute_addresses = true});
  code->decode(std::array{CodeRange{context.range.rva, context.bytes}});
  ImageReferences references(context.image);
  const Sink::Scope list = context.sink.list(key::entries);
  for (const Instruction& instruction : code->instructions()) {
    const InstructionForm& form = code->form(instruction);
    const bool has_target = instruction.use != TargetUse::none;
    const Sink::Scope line = context.line();
    context.sink.address(key::rva, instruction.rva);
    context.sink.printed(text_key,
                         [&](Text& out) { code->print(out, instruction, [&] { out << instruction.target; }); });
    if (const std::string_view name =
            has_target ? references.name(instruction.target, form.flow == Flow::jump, context.diagnostics) : "";
        !name.empty()) {
      context.sink.string(target_key, name);
    }
  }
}

void write_hot_cold_map(const SectionContext& context) {
  static constexpr Key cold_key{"cold", "ColdFunction"};
  static constexpr Key hot_key{"hot", "HotFunction"};
  MethodReader reader(context.image);
  const Sink::Scope list = context.sink.list(key::entries);
  for (size_t index = 0; index < context.bytes.count<HotColdEntry>(); ++index) {
    const auto entry = context.bytes.element<HotColdEntry>(index);
    const Sink::Scope line = context.line();
    context.sink.number(cold_key, entry.cold);
    context.sink.number(hot_key, entry.hot);
    write_owner(context, reader, entry.hot);
  }
}

} // namespace r2rscope

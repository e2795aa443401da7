#include "report/method_dump.h"

#include "analysis/listing/places.h"
#include "report/gc_dump.h"
#include "report/inline_dump.h"
#include "report/keys.h"
#include "report/source_dump.h"
#include "sources/r2r/image.h"

#include <bit>

namespace r2rscope {
namespace {

constexpr Key start_address_key{"rva", "StartAddress", Style::address};

void dump_unwind_code(Sink& sink, const UnwindCode& code, const Architecture& architecture) {
  static constexpr Key offset_key{"offset", "CodeOffset", Style::hex4};
  static constexpr Key op_key{"op", "Op"};
  static constexpr Key register_key{"register", "Register", Style::upper};
  static constexpr Key registers_key{"registers", "Registers"};
  static constexpr Key upper_key{"", "", Style::upper};
  static constexpr Key bytes_key{"bytes", "Bytes"};
  static constexpr Key stack_offset_key{"stack_offset", "StackOffset", Style::hex};
  const auto lowest = [&](RegisterSet set) {
    return architecture.register_name(static_cast<Register>(std::countr_zero(set)));
  };
  const Sink::Scope line = sink.item(Layout::line);
  sink.number(offset_key, code.offset);
  sink.string(op_key, code.op);
  if (std::has_single_bit(code.registers)) {
    sink.string(register_key, lowest(code.registers));
  } else if (code.registers != 0) {
    const Sink::Scope registers = sink.list(registers_key);
    for (RegisterSet rest = code.registers; rest != 0; rest &= rest - 1) {
      sink.string(upper_key, lowest(rest));
    }
  }
  if (code.bytes) {
    sink.number(bytes_key, *code.bytes);
  }
  if (code.stack_offset) {
    sink.number(stack_offset_key, *code.stack_offset);
  }
}

void dump_unwind_codes(Sink& sink, std::span<const UnwindCode> codes, const Architecture& architecture) {
  static constexpr Key codes_key{"codes", ""};
  const Sink::Scope list = sink.list(codes_key);
  for (const UnwindCode& code : codes) {
    dump_unwind_code(sink, code, architecture);
  }
}

void dump_epilogs(Sink& sink, std::span<const Epilog> epilogs, const Architecture& architecture) {
  static constexpr Key epilogs_key{"epilogs", ""};
  static constexpr Key epilog_key{"", "Epilog"};
  static constexpr Key start_key{"start", "EpilogStartOffset", Style::hex4};
  static constexpr Key index_key{"code_index", "EpilogStartIndex"};
  static constexpr Key condition_key{"condition", "Condition"};
  const Sink::Scope list = sink.list(epilogs_key);
  for (const Epilog& epilog : epilogs) {
    const Sink::Scope record = sink.record(epilog_key);
    sink.number(start_key, epilog.start);
    sink.number(key::size, epilog.size);
    sink.number(index_key, epilog.code_index);
    if (epilog.condition) {
      sink.number(condition_key, *epilog.condition);
    }
    dump_unwind_codes(sink, epilog.codes, architecture);
  }
}

void dump_unwind(Sink& sink, const Function& function, const Architecture& architecture, bool raw) {
  static constexpr Key unwind_key{"unwind", "UnwindInfo"};
  static constexpr Key rva_key{"rva", "UnwindRVA", Style::address};
  static constexpr Key personality_key{"personality", "PersonalityRVA", Style::address};
  const Sink::Scope record = sink.record(unwind_key);
  if (function.unwind_rva != Rva{}) {
    sink.address(rva_key, function.unwind_rva);
  }
  for (const Property& property : function.unwind.header) {
    sink.property(property);
  }
  if (function.unwind.personality) {
    sink.address(personality_key, *function.unwind.personality);
  }
  dump_unwind_codes(sink, function.unwind.codes, architecture);
  dump_epilogs(sink, function.unwind.epilogs, architecture);
  if (raw) {
    sink.bytes(key::raw, function.unwind_bytes);
  }
}

void dump_functions(Sink& sink, const MethodBody& body, const Architecture& architecture, const DumpOptions& options) {
  static constexpr Key functions_key{"functions", ""};
  static constexpr Key runtime_function_key{"", "RuntimeFunction"};
  static constexpr Key id_key{"index", "Id"};
  static constexpr Key offset_key{"offset", "Offset", Style::hex};
  const Sink::Scope list = sink.list(functions_key);
  for (const Function& function : body.functions) {
    const Sink::Scope record = sink.record(runtime_function_key, Layout::paragraph);
    sink.number(id_key, function.index);
    sink.string(key::kind, function_kind_name(function.kind));
    sink.address(start_address_key, function.rva);
    sink.number(offset_key, function.offset);
    sink.number(key::size, static_cast<int64_t>(function.code.size()));
    if (options.raw) {
      sink.bytes(key::raw, function.code);
    }
    if (options.unwind) {
      dump_unwind(sink, function, architecture, options.raw);
    }
  }
}

void dump_bounds(Sink& sink, const MethodBody& body, bool with_lines) {
  static constexpr Key bounds_key{"bounds", "Bounds"};
  static constexpr Key native_key{"native", "Native Offset", Style::hex};
  static constexpr Key il_key{"il", "IL Offset"};
  static constexpr Key special_il_key{"il", ""};
  static constexpr Key source_key{"source", "Source Types"};
  const Sink::Scope list = sink.list(bounds_key);
  Text description;
  for (const Bound& bound : body.debug.bounds) {
    const Sink::Scope line = sink.item(Layout::line);
    sink.number(native_key, bound.native);
    if (const std::string_view special = special_bound_name(bound.il); !special.empty()) {
      sink.described(special_il_key, bound.il, special);
    } else {
      description.clear();
      sink.described(il_key, bound.il, (description << Hex{static_cast<uint32_t>(bound.il), 4}).view());
    }
    description.clear();
    description << NamedFlags{bound_source_names(), bound.source} << (bound.source == 0 ? "SourceTypeInvalid" : "");
    sink.described(source_key, bound.source, description.view());
    if (const SequencePoint* point =
            with_lines && bound.il >= 0 ? body.source.point_at(static_cast<uint32_t>(bound.il)) : nullptr) {
      describe_point(sink, *point);
    }
  }
}

void dump_location(Sink& sink, const Location& location, const Target& target) {
  static constexpr Key location_key{"location", ""};
  static constexpr Key kind_key{"kind", "Loc Type"};
  static constexpr Key register_key{"register", "Register", Style::upper};
  static constexpr Key first_register_key{"register", "Register 1", Style::upper};
  static constexpr Key second_register_key{"register2", "Register 2", Style::upper};
  static constexpr Key lone_base_key{"register", "Base Register", Style::upper};
  static constexpr Key base_key{"base_register", "Base Register", Style::upper};
  static constexpr Key stack_offset_key{"offset", "Stack Offset"};
  static constexpr Key number_key{"offset", "Offset"};
  const auto name = [&](const Key& key, Register reg, uint32_t stored) {
    reg == Register::none ? sink.text(key, '#', stored) : sink.string(key, target.architecture->register_name(reg));
  };
  const Sink::Scope record = sink.record(location_key, Layout::flat);
  sink.string(kind_key, location_kind_name(location.kind));
  const Place place = Place::of(location, target);
  const std::string_view operands = location_operands(location.kind);
  for (const char operand : operands) {
    switch (operand) {
    case 'r':
      name(location.kind == LocationKind::reg_reg ? first_register_key : register_key, place.reg, location.reg);
      break;
    case 's': name(second_register_key, place.second_reg, location.second_reg); break;
    case 'b': name(operands.size() == 2 ? lone_base_key : base_key, place.base, location.base); break;
    default: sink.number(operand == 'o' ? stack_offset_key : number_key, location.offset);
    }
  }
}

void dump_variables(Sink& sink, const MethodBody& body, const Target& target) {
  static constexpr Key variables_key{"variables", "Variable Locations"};
  static constexpr Key number_key{"number", "Variable Number"};
  static constexpr Key start_key{"start", "Start Offset", Style::hex};
  static constexpr Key end_key{"end", "End Offset", Style::hex};
  static constexpr Key call_key{"call_il", "Call IL Offset", Style::hex4};
  const Sink::Scope list = sink.list(variables_key);
  for (size_t index = 0; index < body.debug.variables.size(); ++index) {
    const Variable& variable = body.debug.variables[index];
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.number(number_key, variable.number);
    sink.number(start_key, variable.start);
    sink.number(end_key, variable.end);
    dump_location(sink, variable.location, target);
    if (is_call_result(variable.number, target.features.debug)) {
      sink.number(call_key, variable.call_il);
    }
    sink.string(key::name, body.texts.view(body.variable_names[index]));
  }
}

void dump_suspension_points(Sink& sink, const MethodBody& body) {
  static constexpr Key points_key{"suspension_points", "Suspension Points"};
  static constexpr Key state_key{"state", "State"};
  static constexpr Key native_key{"native", "Native Offset", Style::hex};
  static constexpr Key variables_key{"variables", ""};
  static constexpr Key number_key{"number", "Variable Number"};
  static constexpr Key offset_key{"offset", "Continuation Offset", Style::hex};
  const Sink::Scope list = sink.list(points_key);
  for (size_t state = 0; state < body.kept_names.size(); ++state) {
    const SuspensionPoint& point = body.debug.suspension_points[state];
    const Sink::Scope record = sink.item(Layout::paragraph);
    sink.number(state_key, static_cast<int64_t>(state));
    sink.number(native_key, point.native);
    const Sink::Scope variables = sink.list(variables_key);
    for (size_t index = 0; index < point.variables.size(); ++index) {
      const Sink::Scope line = sink.item(Layout::line);
      sink.number(number_key, point.variables[index].number);
      sink.number(offset_key, point.variables[index].offset);
      sink.string(key::name, body.texts.view(body.kept_names[state][index]));
    }
  }
}

void dump_clauses(Sink& sink, const MethodBody& body) {
  static constexpr Key clauses_key{"eh", "EH Info"};
  static constexpr Key try_start_key{"try_start", "TryStart", Style::hex};
  static constexpr Key try_end_key{"try_end", "TryEnd", Style::hex};
  static constexpr Key handler_start_key{"handler_start", "HandlerStart", Style::hex};
  static constexpr Key handler_end_key{"handler_end", "HandlerEnd", Style::hex};
  static constexpr Key filter_key{"filter_start", "FilterStart", Style::hex};
  const Sink::Scope list = sink.list(clauses_key);
  for (size_t index = 0; index < body.clauses.size(); ++index) {
    const ExceptionClause& clause = body.clauses[index];
    const Sink::Scope line = sink.item(Layout::line);
    sink.string(key::kind, clause.kind());
    sink.number(try_start_key, clause.try_start);
    sink.number(try_end_key, clause.try_end);
    sink.number(handler_start_key, clause.handler_start);
    sink.number(handler_end_key, clause.handler_end);
    sink.flags(key::flags, {clause_flag_names(), clause.flags});
    if (clause.has(ExceptionClause::filter)) {
      sink.number(filter_key, clause.type_or_filter);
    } else if (clause.is_typed_catch()) {
      sink.text(key::token, Token{clause.type_or_filter});
      sink.string(key::type, body.texts.view(body.caught_types[index]));
    }
  }
}

void dump_fixups(Sink& sink, const MethodBody& body, const R2rImage* image, bool with_signatures,
                 Diagnostics& diagnostics) {
  static constexpr Key fixups_key{"fixups", "Fixups"};
  static constexpr Key section_key{"section", "TableIndex"};
  static constexpr Key cell_key{"cell", "Offset"};
  const Sink::Scope list = sink.list(fixups_key);
  if (image == nullptr) {
    return;
  }
  const Imports& imports = image->imports();
  for (const CellIndex cell : body.fixups) {
    const Sink::Scope line = sink.item(Layout::line);
    sink.number(section_key, cell.section);
    sink.number(cell_key, cell.cell);
    if (with_signatures) {
      diagnostics.attempt(
          [&] { sink.bytes(key::signature, imports.signature(cell).slice(0, imports.fixup(cell).size)); });
    }
    sink.string(key::title, imports.name(cell, diagnostics));
  }
}

} // namespace

void dump_method(Sink& sink, const MethodSelection::OfImage& part, const MethodBody& body, const DumpOptions& options,
                 Diagnostics& diagnostics) {
  static constexpr Key handle_key{"token", "Handle"};
  static constexpr Key address_key{"address", "Address", Style::hex};
  static constexpr Key debug_key{"", "Debug Info"};
  static constexpr Key raw_debug_key{"raw_debug_info", "Raw"};
  const CodeSource& image = *part.image;
  const Sink::Scope method = sink.item(Layout::paragraph);
  sink.string(key::title, body.name.view());
  sink.text(handle_key, body.token);
  sink.address(start_address_key, body.rva);
  sink.number(key::size, body.size);
  if (image.traits().is_of_process) {
    sink.string(key::tier, body.texts.view(body.tier));
    sink.number(address_key, static_cast<int64_t>(body.address));
  }
  if (!part.member.empty()) {
    sink.string(key::member, part.member);
  }
  const R2rImage* precompiled = as_image(image);
  if ((precompiled != nullptr && precompiled->header().is_composite()) || body.module != ModuleIndex{0}) {
    sink.string(key::assembly, image.modules().name(body.module));
  }
  if (!options.gc_states.empty()) {
    dump_gc_states(sink, image, body, options.gc_states);
  }
  if (options.fixups) {
    dump_fixups(sink, body, precompiled, options.signatures, diagnostics);
  }
  dump_functions(sink, body, image.architecture(), options);
  if (options.clauses) {
    dump_clauses(sink, body);
  }
  if (options.gc) {
    dump_gc_info(sink, body, image.architecture(), options.raw);
  }
  if (options.lines && body.source.pdb != nullptr) {
    dump_source(sink, image, body, diagnostics);
  }
  const Sink::Scope debug = sink.record(debug_key);
  if (options.bounds) {
    dump_bounds(sink, body, options.lines);
  }
  if (options.bounds && image.traits().is_of_process) {
    dump_inlines(sink, body, options.lines);
  }
  if (options.variables) {
    dump_variables(sink, body, image.target());
  }
  if (options.variables && !body.kept_names.empty()) {
    dump_suspension_points(sink, body);
  }
  if (options.raw) {
    sink.bytes(raw_debug_key, body.debug_bytes);
  }
}

} // namespace r2rscope

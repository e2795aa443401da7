#include "model/method_reader.h"

#include "base/escape.h"
#include "base/limits.h"
#include "formats/r2r/codec/native_format.h"
#include "sources/capture/captured_code.h"

#include <algorithm>

namespace r2rscope {

std::string_view function_kind_name(FunctionKind kind) {
  switch (kind) {
  case FunctionKind::main: return "main";
  case FunctionKind::funclet: return "funclet";
  case FunctionKind::cold: break;
  }
  return "cold";
}

MethodReader::MethodReader(const Image& image) : image_(image), names_(image.modules()) {}

void MethodReader::print_name(Text& out, const Method& method, MethodStyle style) {
  MemberReference reference;
  print_name(out, method, style, reference, types_);
}

void MethodReader::print_name(Text& out, const Method& method, MethodStyle style, MemberReference& reference,
                              TypeStore& types) {
  if (const CapturedCode* capture = image_.capture()) {
    const CapturedMethod& stored = capture->method(method);
    out << Escaped{capture->records().text(style == MethodStyle::declaration ? stored.declaration : stored.reference)};
    return;
  }
  out << (method.is_resumption_stub ? "[resume] " : "");
  reference = image_.methods().reference(method, types);
  names_.method(out, reference, types, style);
}

/// Methods are mostly read in order, and waiting for the scattered bytes of each would take a tenth of the time.
void MethodReader::prefetch_after(const Method& method) const {
  const std::span<const Method> following = image_.methods().after(method);
  if (following.size() < 2) {
    return;
  }
  try {
    __builtin_prefetch(image_.addresses().find(following[1].signature).data());
    __builtin_prefetch(image_.addresses().find(image_.functions()[following[0].function].unwind).data());
    if (following[0].module == method.module) {
      if (const Assembly* assembly = image_.modules().find(method.module)) {
        assembly->prefetch_method(following[0].token);
      }
    }
  } catch (const Error&) { // NOLINT(bugprone-empty-catch): reading that method will report it.
  }
}

const MethodBody* MethodReader::read(const Method& method, MethodParts parts, Diagnostics& diagnostics) {
  if (const uint64_t limit = limits::pass_work + (limits::pass_work_per_byte * image_.file().bytes().size());
      work_ > limit) {
    diagnostics.add(Problem::limit, concat("its methods expand past the limit of ", limit >> 20,
                                           " MiB for a file of this size, so the rest are left out"));
    return nullptr;
  }
  // Each table is emptied before it is read, and again if it turns out to be damaged.
  const auto read_part = [&](bool wanted, const auto& empty, const auto& fill) {
    empty();
    if (wanted && !problems_.attempt(fill)) {
      work_ += size_of_body();
      empty();
    }
  };
  body_.method = method;
  body_.module = method.module;
  body_.token = method.token;
  body_.texts.clear();
  captured_ = image_.capture() != nullptr ? &image_.capture()->body(method) : nullptr;
  if (captured_ == nullptr) {
    prefetch_after(method);
  }
  read_part(
      true,
      [&] {
        body_.name.clear();
        body_.reference = {};
      },
      [&] { print_name(body_.name, method, parts.name, body_.reference, body_.reference_types); });
  if (body_.name.empty()) {
    body_.name << "method " << method.token;
  }
  read_functions(method, parts.unwind);
  const bool has_code = !body_.functions.empty();
  read_part(has_code, [&] { body_.clauses.clear(); }, [&] { read_clauses(); });
  classify_functions();
  read_part(
      has_code && parts.debug,
      [&] {
        body_.debug.clear();
        body_.debug_bytes = {};
      },
      [&] { read_debug_info(method); });
  read_part(
      has_code && parts.debug, [&] { body_.source.clear(); },
      [&] {
        captured_ != nullptr ? read_captured_source(image_.capture()->method(method), body_.source)
                             : image_.originals().read_source(method, body_.source);
      });
  body_.variable_names.clear();
  body_.kept_names.clear();
  body_.argument_names.clear();
  if (has_code && parts.debug && parts.variable_names && !problems_.attempt([&] { name_variables(method); })) {
    body_.debug.variables.clear();
    body_.debug.suspension_points.clear();
  }
  read_part(
      has_code && parts.gc,
      [&] {
        body_.gc.clear();
        body_.gc_bytes = {};
      },
      [&] { read_gc_info(); });
  read_part(has_code && parts.fixups, [&] { body_.fixups.clear(); }, [&] { read_fixups(method); });
  if (captured_ != nullptr) {
    body_.address = captured_->address;
    read_part(true, [&] { body_.tier = {}; }, [&] { body_.tier = keep_text(captured_->tier); });
    read_part(true, [&] { body_.target_names.clear(); }, [&] { read_target_names(); });
    read_part(
        parts.debug,
        [&] {
          body_.inlines.clear();
          body_.inline_bounds.clear();
        },
        [&] { read_inlines(); });
  }
  work_ += size_of_body();
  diagnostics.absorb(problems_, body_.name.view());
  return has_code ? &body_ : nullptr;
}

uint64_t MethodReader::size_of_body() const {
  // An entry of a table costs several times what a byte of code does.
  constexpr uint64_t entry = 4;
  const GcInfo& gc = body_.gc;
  return body_.name.size() + body_.size + body_.texts.size() + body_.debug_bytes.size() + body_.gc_bytes.size() +
         gc.live_slots.size() +
         (entry * (body_.functions.size() + body_.clauses.size() + body_.debug.bounds.size() +
                   body_.debug.variables.size() + body_.source.points.size() + body_.source.locals.size() +
                   gc.slots.size() + gc.safepoints.size() + gc.transitions.size() + body_.fixups.size()));
}

void MethodReader::check_texts() const {
  if (body_.texts.size() > limits::method_texts) {
    fail(Problem::limit, "its names are longer than the limit of ", limits::method_texts >> 20, " MiB");
  }
}

void MethodReader::read_functions(const Method& method, bool with_unwind) {
  body_.functions.clear();
  body_.size = 0;
  problems_.attempt([&] {
    add_function(method.function, with_unwind);
    body_.rva = body_.functions.front().rva;
    // Only the GC info's length says how many functions are the method's own. Without it, all are, up to the next
    // method.
    uint32_t length = UINT32_MAX;
    const bool knows_length = body_.functions.front().has_unwind && problems_.attempt([&] {
      length = image_.architecture().gc().gc_code_length(gc_blob(), image_.target());
    });
    const FunctionRange hot{method.function + 1, image_.methods().function_limit(method)};
    for (const FunctionRange range : {hot, image_.functions().cold_functions(method.function)}) {
      for (uint32_t index = range.first; index < range.end && body_.size < length; ++index) {
        add_function(index, with_unwind);
      }
    }
    if (knows_length && length != body_.size) {
      gc_blob().fail(0, "covers ", length, " bytes of code, but the method's functions have ", body_.size);
    }
  });
}

void MethodReader::add_function(uint32_t index, bool with_unwind) {
  const FunctionEntry entry = image_.functions()[index];
  if (!body_.functions.empty() &&
      entry.code.rva < body_.functions.back().rva + static_cast<uint32_t>(body_.functions.back().code.size())) {
    image_.header().section(SectionId::runtime_functions).fail(0, "has function ", index, " out of order");
  }
  const Bytes code = image_.addresses().at(entry.code, "code");
  Function& function = body_.functions.emplace_back();
  function.index = index;
  function.rva = entry.code.rva;
  function.code = code;
  function.offset = body_.size;
  function.unwind_rva = entry.unwind;
  body_.size += entry.code.size;
  function.has_unwind = problems_.attempt([&] {
    const Bytes record =
        captured_ != nullptr
            ? captured_->unwind.as("unwind info").from(captured_->functions[body_.functions.size() - 1].unwind)
            : image_.addresses().at(entry.unwind, "unwind info");
    if (with_unwind) {
      function.unwind = image_.architecture().unwinding().decode_unwind(record, image_.target());
      image_.architecture().unwinding().fit_unwind_to_code(code, function.unwind);
    } else {
      function.unwind.size = image_.architecture().unwinding().measure_unwind(record, image_.target()).size;
    }
    function.unwind_bytes = record.slice(0, function.unwind.size);
    work_ += function.unwind.size;
  });
}

Bytes MethodReader::gc_blob() const {
  if (captured_ != nullptr) {
    return captured_->gc.as("GC info");
  }
  const Function& first = body_.functions.front();
  return image_.addresses().at(first.unwind_rva + first.unwind.size, "GC info");
}

void MethodReader::read_clauses() {
  // Unlike the function table, this one leaves out Arm32's Thumb bit.
  const RvaRange range = find_exception_clauses(image_.header().section(SectionId::exception_info), body_.rva);
  const Bytes clauses =
      captured_ != nullptr ? captured_->clauses.bytes : image_.addresses().at(range, "exception clauses");
  body_.caught_types.clear();
  for (size_t index = 0; index < clauses.count<ExceptionClause>(); ++index) {
    const auto clause = clauses.element<ExceptionClause>(index);
    if (clause.try_start > clause.try_end || clause.handler_start > clause.handler_end ||
        std::max(clause.try_end, clause.handler_end) > body_.size) {
      clauses.fail(index * sizeof clause, "has a clause that does not lie in the method");
    }
    check_texts();
    const size_t start = body_.texts.size();
    if (captured_ != nullptr) {
      keep_text(captured_->caught_types[index]);
    } else if (clause.has(ExceptionClause::catches_system_exception)) {
      body_.texts << "System.Exception";
    } else if (clause.is_typed_catch()) {
      problems_.attempt([&] { names_.type(body_.texts, body_.module, Token{clause.type_or_filter}, body_.token); });
    }
    body_.clauses.push_back(clause);
    body_.caught_types.push_back(body_.texts.since(start));
  }
}

/// A further function need not be a funclet: it can be cold code, or the next fragment of something very long.
void MethodReader::classify_functions() {
  std::vector<uint32_t> funclet_starts;
  for (const ExceptionClause& clause : body_.clauses) {
    if (clause.try_start != clause.try_end) {
      funclet_starts.push_back(clause.handler_start);
      funclet_starts.push_back(clause.has(ExceptionClause::filter) ? clause.type_or_filter : clause.handler_start);
    }
  }
  std::ranges::sort(funclet_starts);
  FunctionKind kind = FunctionKind::main;
  for (Function& function : body_.functions) {
    function.starts_funclet = function.offset > 0 && std::ranges::binary_search(funclet_starts, function.offset);
    if (function.starts_funclet) {
      kind = FunctionKind::funclet;
    } else if (kind == FunctionKind::main && function.index >= image_.functions().first_cold()) {
      kind = FunctionKind::cold;
    }
    function.kind = kind;
  }
}

std::optional<Bytes> MethodReader::debug_blob(const Method& method) const {
  if (captured_ != nullptr) {
    return captured_->debug.empty() ? std::nullopt : std::optional(captured_->debug.as("debug info"));
  }
  const Bytes section = image_.header().section(SectionId::debug_info);
  const std::optional<ByteReader> element = section.empty() ? std::nullopt : NativeArray(section).find(method.function);
  return element ? std::optional(find_debug_blob(*element)) : std::nullopt;
}

void MethodReader::read_debug_info(const Method& method) {
  if (const std::optional<Bytes> found = debug_blob(method)) {
    const Bytes blob = *found;
    decode_debug_info(blob, image_.target().features.debug, image_.architecture().traits().debug_stack_offset_unit,
                      body_.debug);
    body_.debug_bytes = blob.slice(0, body_.debug.size);
  }
}

template <class... Parts> TextSpan MethodReader::keep(const Parts&... parts) {
  check_texts();
  const size_t start = body_.texts.size();
  (body_.texts << ... << parts);
  return body_.texts.since(start);
}

/// False if it is not known how many there are.
bool MethodReader::name_arguments(const Method& method) {
  if (method.is_resumption_stub || method.token == Token{}) {
    return false;
  }
  if (captured_ != nullptr) {
    return read_captured_arguments(method);
  }
  const Assembly* assembly = image_.modules().find(method.module);
  if (assembly == nullptr) {
    return false;
  }
  const MethodSignature signature = read_signature_header(assembly->member_signature(method.token));
  if (signature.has_this) {
    body_.argument_names.push_back(keep("this"));
  }
  for (uint32_t index = 0; index < signature.parameters.count; ++index) {
    const std::string_view name = assembly->parameter(method.token, index).name;
    body_.argument_names.push_back(name.empty() ? keep("arg", body_.argument_names.size()) : keep(Escaped{name}));
  }
  return true;
}

void MethodReader::name_variables(const Method& method) {
  bool knows_arguments = false;
  problems_.attempt([&] { knows_arguments = name_arguments(method); });
  const auto name_of = [&](int32_t stored, uint32_t native) {
    const auto number = static_cast<size_t>(stored);
    if (stored < 0) {
      return keep(special_variable_name(stored, image_.target().features.debug));
    }
    if (number < body_.argument_names.size()) {
      return body_.argument_names[number];
    }
    if (!knows_arguments) {
      return keep("var", number);
    }
    const LocalVariable* local = named_local(number - body_.argument_names.size(), native);
    return local != nullptr ? keep(Escaped{local->name}) : keep("loc", number - body_.argument_names.size());
  };
  for (const Variable& variable : body_.debug.variables) {
    body_.variable_names.push_back(name_of(variable.number, variable.start));
  }
  for (const SuspensionPoint& point : body_.debug.suspension_points) {
    std::vector<TextSpan>& names = body_.kept_names.emplace_back();
    for (const KeptVariable& variable : point.variables) {
      names.push_back(name_of(variable.number, point.native));
    }
  }
}

const LocalVariable* MethodReader::named_local(size_t slot, uint32_t native) const {
  if (body_.source.locals.empty()) {
    return nullptr;
  }
  const std::vector<Bound>& bounds = body_.debug.bounds;
  const auto after = std::ranges::upper_bound(bounds, native, {}, &Bound::native);
  const int32_t il = after == bounds.begin() ? 0 : std::max((after - 1)->il, 0);
  return body_.source.local_at(static_cast<uint32_t>(slot), static_cast<uint32_t>(il));
}

void MethodReader::read_gc_info() {
  if (body_.functions.front().has_unwind) {
    const Bytes blob = gc_blob();
    image_.architecture().gc().decode_gc(blob, image_.target(), body_.gc);
    body_.gc_bytes = blob.clip(0, body_.gc.size);
  }
}

void MethodReader::read_fixups(const Method& method) {
  if (method.fixups != Rva{}) {
    decode_fixup_list(image_.addresses().at(method.fixups, "fixup list"), body_.fixups);
    for (const CellIndex cell : body_.fixups) {
      image_.imports().require(cell);
    }
  }
}

} // namespace r2rscope

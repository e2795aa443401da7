#include "model/method_reader.h"

#include "base/escape.h"
#include "base/limits.h"
#include "formats/r2r/codec/native_format.h"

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

MethodReader::MethodReader(const CodeSource& source) : source_(source), decoder_(source.make_decoder()) {}

const Name& MethodReader::name(const Method& method, MethodStyle style, NameDetail detail) {
  MemberReference reference;
  name_.clear();
  decoder_->read_name(name_, method, style, detail, reference, types_);
  return name_;
}

const Name& MethodReader::definition(const Method& method) {
  definition_.clear();
  decoder_->read_definition(definition_, method);
  return definition_;
}

void MethodReader::print_name(Text& out, const Method& method, MethodStyle style) { out << name(method, style).view(); }

/// Each table is emptied before it is read, and again if it turns out to be damaged.
template <class Empty, class Fill> void MethodReader::read_part(bool wanted, const Empty& empty, const Fill& fill) {
  empty();
  if (wanted && !problems_.attempt(fill)) {
    work_ += size_of_body();
    empty();
  }
}

const MethodBody* MethodReader::read(const Method& method, MethodParts parts, Diagnostics& diagnostics) {
  if (const uint64_t limit = limits::pass_work + (limits::pass_work_per_byte * source_.file().bytes().size());
      work_ > limit) {
    diagnostics.add(Problem::limit, concat("its methods expand past the limit of ", limit >> 20,
                                           " MiB for a file of this size, so the rest are left out"));
    return nullptr;
  }
  body_.method = method;
  body_.module = method.module;
  body_.token = method.token;
  body_.texts.clear();
  body_.ordinals.clear();
  decoder_->start(body_);
  read_part(
      true,
      [&] {
        body_.name.clear();
        body_.reference = {};
      },
      [&] {
        decoder_->read_name(body_.name, method, parts.name, parts.name_detail, body_.reference, body_.reference_types);
      });
  if (body_.name.text.empty()) {
    body_.name.text << "method " << method.token;
  }
  read_functions(parts.unwind);
  read_tables(parts);
  read_compilation(parts.debug);
  work_ += size_of_body();
  diagnostics.absorb(problems_, body_.name.view());
  return body_.functions.empty() ? nullptr : &body_;
}

void MethodReader::read_tables(MethodParts parts) {
  const bool has_code = !body_.functions.empty();
  read_part(has_code, [&] { body_.clauses.clear(); }, [&] { read_clauses(); });
  classify_functions();
  read_part(
      has_code && parts.debug,
      [&] {
        body_.debug.clear();
        body_.debug_bytes = {};
      },
      [&] { read_debug_info(); });
  read_part(has_code && parts.debug, [&] { body_.source.clear(); }, [&] { decoder_->read_source(body_); });
  body_.variable_names.clear();
  body_.kept_names.clear();
  body_.argument_names.clear();
  if (has_code && parts.debug && parts.variable_names && !problems_.attempt([&] { name_variables(); })) {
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
  read_part(has_code && parts.fixups, [&] { body_.fixups.clear(); }, [&] { decoder_->read_fixups(body_); });
}

void MethodReader::read_compilation(bool with_inlines) {
  read_part(
      true,
      [&] {
        body_.tier = {};
        body_.tier_kind = TierKind::precompiled;
        body_.address = 0;
      },
      [&] {
        if (const std::optional<Compilation> compilation = source_.compilation_of(body_.method)) {
          body_.tier = body_.keep(Escaped{compilation->tier});
          body_.tier_kind = compilation->kind;
          body_.address = compilation->address;
        }
      });
  read_part(true, [&] { body_.target_names.clear(); }, [&] { decoder_->read_target_names(body_); });
  read_part(
      with_inlines,
      [&] {
        body_.inlines.clear();
        body_.inline_bounds.clear();
      },
      [&] { decoder_->read_inlines(body_); });
}

uint64_t MethodReader::size_of_body() const {
  // An entry of a table costs several times what a byte of code does.
  constexpr uint64_t entry = 4;
  const GcInfo& gc = body_.gc;
  uint64_t names = body_.name.text.size();
  for (const TargetName& target : body_.target_names) {
    names += target.name->text.size();
  }
  return names + body_.size + body_.texts.size() + body_.debug_bytes.size() + body_.gc_bytes.size() +
         gc.live_slots.size() +
         (entry * (body_.functions.size() + body_.clauses.size() + body_.debug.bounds.size() +
                   body_.debug.variables.size() + body_.source.points.size() + body_.source.locals.size() +
                   gc.slots.size() + gc.safepoints.size() + gc.transitions.size() + body_.fixups.size()));
}

void MethodReader::read_functions(bool with_unwind) {
  const Method& method = body_.method;
  body_.functions.clear();
  body_.size = 0;
  problems_.attempt([&] {
    add_function(method.function, with_unwind);
    body_.rva = body_.functions.front().rva;
    // Only the GC info's length says how many functions are the method's own. Without it, all are, up to the next
    // method.
    uint32_t length = UINT32_MAX;
    const std::optional<uint32_t> end = source_.functions().end_of_method(method.function);
    const bool knows_length = !end && body_.functions.front().has_unwind && problems_.attempt([&] {
      length = source_.architecture().gc().gc_code_length(decoder_->gc_blob(body_), source_.target());
    });
    const FunctionRange hot{method.function + 1,
                            std::min(end.value_or(UINT32_MAX), source_.methods().function_limit(method))};
    for (const FunctionRange range : {hot, source_.functions().cold_functions(method.function)}) {
      for (uint32_t index = range.first; index < range.end && body_.size < length; ++index) {
        add_function(index, with_unwind);
      }
    }
    if (knows_length && length != body_.size) {
      decoder_->gc_blob(body_).fail(0, "covers ", length, " bytes of code, but the method's functions have ",
                                    body_.size);
    }
  });
}

void MethodReader::add_function(uint32_t index, bool with_unwind) {
  const FunctionEntry entry = source_.functions()[index];
  if (!body_.functions.empty() &&
      entry.code.rva < body_.functions.back().rva + static_cast<uint32_t>(body_.functions.back().code.size())) {
    source_.functions().stored().fail(0, "has function ", index, " out of order");
  }
  const Bytes code = source_.addresses().at(entry.code, "code");
  Function& function = body_.functions.emplace_back();
  function.index = index;
  function.rva = entry.code.rva;
  function.code = code;
  function.offset = body_.size;
  function.unwind_rva = entry.unwind;
  body_.size += entry.code.size;
  function.has_unwind = problems_.attempt([&] {
    const Bytes record = decoder_->unwind_record(body_);
    if (with_unwind) {
      function.unwind = source_.architecture().unwinding().decode_unwind(record, source_.target());
      source_.architecture().unwinding().fit_unwind_to_code(code, function.unwind);
    } else {
      function.unwind.size = source_.architecture().unwinding().measure_unwind(record, source_.target()).size;
    }
    function.unwind_bytes = record.slice(0, function.unwind.size);
    work_ += function.unwind.size;
  });
}

void MethodReader::read_clauses() {
  const Bytes clauses = decoder_->exception_clauses(body_);
  body_.caught_types.clear();
  for (size_t index = 0; index < clauses.count<ExceptionClause>(); ++index) {
    const auto clause = clauses.element<ExceptionClause>(index);
    if (clause.try_start > clause.try_end || clause.handler_start > clause.handler_end ||
        std::max(clause.try_end, clause.handler_end) > body_.size) {
      clauses.fail(index * sizeof clause, "has a clause that does not lie in the method");
    }
    body_.check_texts();
    const size_t start = body_.texts.size();
    decoder_->print_caught_type(body_, clause, problems_);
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
    } else if (kind == FunctionKind::main && function.index >= source_.functions().first_cold()) {
      kind = FunctionKind::cold;
    }
    function.kind = kind;
  }
}

void MethodReader::read_debug_info() {
  if (const std::optional<Bytes> found = decoder_->debug_blob(body_)) {
    const Bytes blob = *found;
    decode_debug_info(blob, source_.target().features.debug, source_.architecture().traits().debug_stack_offset_unit,
                      body_.debug);
    body_.debug_bytes = blob.slice(0, body_.debug.size);
    decoder_->place_debug_info(body_);
  }
}

void MethodReader::name_variables() {
  bool knows_arguments = false;
  problems_.attempt([&] {
    knows_arguments =
        !body_.method.is_resumption_stub && body_.token != Token{} && decoder_->read_argument_names(body_);
  });
  const auto name_of = [&](int32_t stored, uint32_t native) {
    const auto number = static_cast<size_t>(stored);
    if (stored < 0) {
      return body_.keep(special_variable_name(stored, source_.target().features.debug));
    }
    if (number < body_.argument_names.size()) {
      return body_.argument_names[number];
    }
    if (!knows_arguments) {
      return body_.keep("var", number);
    }
    const LocalVariable* local = named_local(number - body_.argument_names.size(), native);
    return local != nullptr ? body_.keep(Escaped{local->name})
                            : body_.keep("loc", number - body_.argument_names.size());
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
    const Bytes blob = decoder_->gc_blob(body_);
    source_.architecture().gc().decode_gc(blob, source_.target(), body_.gc);
    body_.gc_bytes = blob.clip(0, body_.gc.size);
  }
}

} // namespace r2rscope

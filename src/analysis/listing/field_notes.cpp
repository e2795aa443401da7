#include "analysis/listing/field_notes.h"

#include <algorithm>

namespace r2rscope {
namespace {

/// Loads that a name goes back through, before it starts from a type.
constexpr unsigned longest_chain = 3;

void print_count(Text& out, Separator& comma, uint32_t count, std::string_view one, std::string_view many) {
  if (count > 0) {
    out << comma << count << ' ' << (count == 1 ? one : many);
  }
}

} // namespace

bool FieldNotes::start(const MethodBody& body, const Disassembler& code) {
  body_ = &body;
  // The listing is whole without any of this.
  return succeeds([&] { flow_.follow(body, code); });
}

void FieldNotes::note_head(Listing& listing) {
  const Costs& costs = listing.costs.emplace(flow_.costs());
  const size_t start = listing.text.size();
  Separator comma;
  print_count(listing.text, comma, costs.allocations, "allocation", "allocations");
  print_count(listing.text, comma, costs.boxes, "box", "boxes");
  print_count(listing.text, comma, costs.bounds_checks, "bounds check", "bounds checks");
  print_count(listing.text, comma, costs.indirect_calls, "indirect call", "indirect calls");
  if (comma.used()) {
    listing.add_note(LineKind::summary, start);
  }
  if (body_->source.locals.empty()) {
    note_locals(listing);
  }
}

void FieldNotes::note_locals(Listing& listing) {
  locals_.clear();
  const std::vector<Variable>& variables = body_->debug.variables;
  for (size_t index = 0; index < variables.size(); ++index) {
    const Type* type = flow_.variables().type_of(variables[index].number);
    if (variables[index].number >= std::ssize(body_->argument_names) && type != nullptr &&
        type->kind != TypeKind::unknown) {
      locals_.emplace_back(variables[index].number, index);
    }
  }
  std::ranges::sort(locals_);
  locals_.erase(std::ranges::unique(locals_, {}, &std::pair<int32_t, size_t>::first).begin(), locals_.end());
  const size_t start = listing.text.size();
  Separator comma;
  for (const auto& [number, index] : locals_) {
    listing.check_size();
    print_short_name(listing.text << comma, *flow_.variables().type_of(number));
    listing.text << ' ' << body_->texts.view(body_->variable_names[index]);
  }
  if (comma.used()) {
    listing.add_note(LineKind::summary, start);
  }
}

void FieldNotes::print_value(Text& out, const Value& value, unsigned depth) const {
  if (value.origin_kind == Origin::Kind::variable) {
    out << body_->texts.view(body_->variable_names[value.origin_index]);
  } else if (value.origin_kind == Origin::Kind::access && depth < longest_chain) {
    print_access(out, flow_.access(value.origin_index), Register::none, depth + 1);
  } else if (value.kind == ValueKind::statics) {
    print_short_name(out, *value.type);
  } else {
    print_short_name(out << '(', *value.type);
    out << ')';
  }
}

void FieldNotes::print_access(Text& out, const FieldAccess& access, Register index, unsigned depth) const {
  const bool is_behind_by_ref = access.step_count == 0 && access.address.kind == ValueKind::by_ref;
  if (access.part == FieldAccess::Part::method_table) {
    out << "type of ";
  } else if (is_behind_by_ref && depth == 0 && index == Register::none) {
    out << '*';
  }
  print_value(out, access.address, depth);
  if (access.part == FieldAccess::Part::length) {
    out << ".Length";
  }
  if (is_behind_by_ref && index != Register::none) {
    out << '[' << architecture_.register_name(index) << ']';
  }
  for (size_t step = 0; step < access.step_count; ++step) {
    if (const TypeField* field = access.steps.at(step)) {
      out << '.' << field->written_name();
    } else if (step == 0 && index != Register::none) {
      out << '[' << architecture_.register_name(index) << ']';
    } else if (step == 0 && access.index >= 0) {
      out << '[' << access.index << ']';
    } else {
      out << "[]";
    }
  }
  if (access.up_to != nullptr) {
    out << ".." << access.up_to->written_name();
  }
}

void FieldNotes::print_accesses(Text& out, Separator& separator, uint32_t index) const {
  const InstructionFacts& facts = flow_.facts()[index];
  for (uint32_t half = 0; half < facts.accesses; ++half) {
    out << separator << (facts.purpose == Purpose::write_barrier ? "write barrier: " : "")
        << (facts.purpose == Purpose::address ? "&" : "");
    print_access(out, flow_.access((2 * index) + half), half == 0 ? facts.index : Register::none, 0);
  }
}

void FieldNotes::describe(Text& out, Separator& separator, uint32_t index, Line& line) {
  const InstructionFacts& facts = flow_.facts()[index];
  const FieldAccess& access = flow_.access(2U * index);
  const bool has_access = facts.accesses > 0;
  line.purpose = facts.purpose;
  switch (facts.purpose) {
  case Purpose::none: break;
  case Purpose::bounds_check: out << separator << "bounds check"; break;
  case Purpose::null_check:
    out << separator << (has_access ? "null check: " : "null check");
    if (has_access) {
      print_value(out, access.address, 0);
    }
    break;
  case Purpose::guard:
    print_value(out << separator << "guard: ", access.address, 0);
    print_short_name(out << " is ", *facts.type);
    break;
  case Purpose::allocation:
  case Purpose::box:
    if (facts.type != nullptr) {
      print_short_name(out << separator << (facts.purpose == Purpose::box ? "box " : "new "), *facts.type);
    } else if (facts.purpose == Purpose::box) {
      out << separator << "box";
    }
    break;
  case Purpose::call:
  case Purpose::virtual_call:
    if (line.name.size == 0 && facts.cell != Rva{}) {

      references_.print_found_method(out << separator, facts.cell, body_->method);
    }
    break;
  case Purpose::delegate_call:
    print_value(out << separator, access.address, 0);
    out << ".Invoke";
    break;
  case Purpose::write_barrier:
  case Purpose::pointer_call:
  case Purpose::access:
  case Purpose::address: print_accesses(out, separator, index); line.field = has_access ? access.field() : nullptr;
  }
}

} // namespace r2rscope

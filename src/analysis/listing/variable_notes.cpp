#include "analysis/listing/variable_notes.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace r2rscope {
namespace {

constexpr RegisterSet all_registers = ~RegisterSet{0};

template <class Visit> void for_each_register(RegisterSet registers, const Visit& visit) {
  for (; registers != 0; registers &= registers - 1) {
    visit(static_cast<size_t>(std::countr_zero(registers)));
  }
}

} // namespace

void VariableNotes::start(const MethodBody& body) {
  const ArchitectureTraits& traits = target_.architecture->traits();
  body_ = &body;
  ranges_.clear();
  on_stack_.clear();
  entered_ = 0;
  held_ = stack_bases_ = clobbered_ = 0;
  for (uint32_t index = 0; index < body.debug.variables.size(); ++index) {
    const Variable& variable = body.debug.variables[index];
    const Place place = Place::of(variable.location, target_);
    for (const Register reg : {place.reg, place.second_reg}) {
      if (set_of(reg) != 0) {
        ranges_.push_back({variable.start, variable.end, index, reg, false, place.indirect, 0});
      }
    }
    // An offset from the stack pointer matches an operand only while that stands still, which it does not in a prolog.
    const bool is_ambient = place.base == Register::ambient_sp;
    const Register base = is_ambient ? traits.stack_pointer : place.base;
    const bool base_moves =
        base == traits.stack_pointer && (traits.pushes_arguments ? !is_ambient : variable.start == 0);
    if (set_of(base) != 0 && !base_moves) {
      on_stack_.push_back({variable.start, variable.end, index, base, true, place.indirect, place.offset});
      stack_bases_ |= set_of(base);
    }
  }
  // Of ranges that start together, the one that lasts longest counts.
  std::ranges::sort(ranges_, {}, [](const Range& each) { return std::tuple(each.start, each.end, each.variable); });
  std::ranges::sort(on_stack_, {}, [](const Range& each) {
    return std::tuple(each.reg, each.offset, each.start, each.end, each.variable);
  });
}

void VariableNotes::note_arguments(Listing& listing) const {
  const size_t start = listing.text.size();
  Separator comma;
  int32_t previous = INT32_MIN;
  for (size_t index = 0; index < body_->debug.variables.size(); ++index) {
    const Variable& variable = body_->debug.variables[index];
    if (variable.start == 0 && variable.number != previous) {
      listing.text << comma;
      const Place place = Place::of(variable.location, target_);
      if (location_operands(variable.location.kind).starts_with('b') &&
          !target_.architecture->traits().locates_stack_arguments) {
        listing.text << "stack";
      } else {
        print_place(listing.text, place, *target_.architecture);
      }
      listing.text << (place.indirect ? " = &" : " = ") << body_->texts.view(body_->variable_names[index]);
      previous = variable.number;
    }
  }
  if (comma.used()) {
    listing.add_note(LineKind::variables, start);
  }
}

[[gnu::always_inline]] inline void VariableNotes::enter_ranges_up_to(uint32_t offset) {
  for (; entered_ < ranges_.size() && ranges_[entered_].start <= offset; ++entered_) {
    const Range& range = ranges_[entered_];
    const Range*& latest = latest_[raw(range.reg)];
    const bool is_empty_and_hides_another =
        range.start == range.end && (held_ & set_of(range.reg)) != 0 && latest->end > range.end;
    latest = is_empty_and_hides_another ? latest : &range;
    held_ |= set_of(range.reg);
  }
}

const VariableNotes::Range* VariableNotes::stack_range(const InstructionForm& form, uint32_t offset) {
  int32_t slot = form.memory_offset;
  if (const ArchitectureTraits& traits = target_.architecture->traits();
      traits.pushes_arguments && form.memory_base == traits.stack_pointer) {
    const std::optional<uint32_t> depth = body_->gc.stack_depth_at(offset);
    if (!depth) {
      return nullptr;
    }
    slot = static_cast<int32_t>(static_cast<uint32_t>(slot) - *depth);
  }
  // A store starts a range where it ends, and a last use ends one where it starts.
  const auto after =
      std::ranges::upper_bound(on_stack_, std::tuple(form.memory_base, slot, offset + form.size), {},
                               [](const Range& each) { return std::tuple(each.reg, each.offset, each.start); });
  if (after == on_stack_.begin()) {
    return nullptr;
  }
  const Range& range = *(after - 1);
  return range.reg == form.memory_base && range.offset == slot && range.end >= offset ? &range : nullptr;
}

void VariableNotes::annotate(Text& out, Separator& separator, const InstructionForm& form, uint32_t offset,
                             bool is_joined) {
  // Instructions name few registers; any beyond these go unmentioned.
  std::array<const Range*, 8> found; // NOLINT(cppcoreguidelines-pro-type-member-init): `count` says how many are set.
  size_t count = 0;
  const auto mention = [&](const Range* range) {
    found[count] = range;
    count += count + 1 < found.size() ? 1U : 0U;
  };

  // The JIT ends a range just before the last instruction that reads it. So a range still holds at its end, unless
  // the register may have changed on the way there.
  const RegisterSet changed = is_joined ? all_registers : clobbered_;
  clobbered_ = form.flow == Flow::next || form.flow == Flow::branch ? form.writes : all_registers;
  enter_ranges_up_to(offset);
  for_each_register(form.reads & held_, [&](size_t reg) {
    if (latest_[reg]->end > offset || (latest_[reg]->end == offset && ((changed >> reg) & 1) == 0)) {
      mention(latest_[reg]);
    }
  });
  if (const Range* range = (set_of(form.memory_base) & stack_bases_) != 0 ? stack_range(form, offset) : nullptr) {
    mention(range);
  }
  const size_t sources = count;
  const uint32_t next = offset + form.size;
  enter_ranges_up_to(next);
  for_each_register(form.flow == Flow::stop ? 0 : form.writes & held_, [&](size_t reg) {
    // An argument's range lasts to the end of the prolog, even if the prolog puts something else in its register.
    const bool replaces_argument = latest_[reg]->start == 0 && ((form.reads >> reg) & 1) == 0;
    if ((latest_[reg]->end > next && !replaces_argument) || latest_[reg]->start == next) {
      mention(latest_[reg]);
    }
  });

  // What is written comes first. A variable that is only moved is named once, in its new place.
  const auto number_of = [&](const Range* range) { return body_->debug.variables[range->variable].number; };
  const std::span<const Range* const> written = std::span(found).subspan(sources, count - sources);
  for (const Range* range : written) {
    print(out, separator, *range, form);
  }
  for (const Range* range : std::span(found).first(sources)) {
    if (std::ranges::none_of(written, [&](const Range* other) { return number_of(other) == number_of(range); })) {
      print(out, separator, *range, form);
    }
  }
}

void VariableNotes::print(Text& out, Separator& separator, const Range& range, const InstructionForm& form) const {
  out << separator;
  if (range.on_stack) {
    print_stack_slot(out, range.reg, form.memory_offset, *target_.architecture);
  } else {
    out << target_.architecture->register_name(range.reg);
  }
  out << (range.indirect ? " = &" : " = ") << body_->texts.view(body_->variable_names[range.variable]);
}

} // namespace r2rscope

#include "analysis/listing/places.h"

#include <bit>

namespace r2rscope {

Place Place::of(const Location& location, const Target& target) {
  const auto resolve = [&](uint32_t number, RegisterRole role) {
    return target.architecture->debug_register(number, role, target);
  };
  Place place;
  place.offset = location.offset;
  place.indirect = location.kind == LocationKind::reg_by_ref || location.kind == LocationKind::stack_by_ref;
  if (location.kind == LocationKind::reg) [[likely]] {
    place.reg = resolve(location.reg, RegisterRole::value);
    return place;
  }
  if (location.kind == LocationKind::x87_stack) {
    // The JIT has no x87 stack any more. On 32-bit targets it stores its own number for the register there.
    place.reg = resolve(static_cast<uint32_t>(location.offset), RegisterRole::float_value);
  }
  for (const char operand : location_operands(location.kind)) {
    if (operand == 'r') {
      place.reg = resolve(location.reg,
                          location.kind == LocationKind::reg_float ? RegisterRole::float_value : RegisterRole::value);
    } else if (operand == 's') {
      place.second_reg = resolve(location.second_reg, RegisterRole::value);
    } else if (operand == 'b') {
      place.base = resolve(location.base, RegisterRole::base);
    }
  }
  return place;
}

void print_place(Text& out, const Place& place, const Architecture& architecture) {
  Separator colon(":");
  for (const Register reg : {place.reg, place.second_reg}) {
    if (reg != Register::none) {
      out << colon << architecture.register_name(reg);
    }
  }
  if (place.base != Register::none) {
    out << colon;
    print_stack_slot(out, place.base == Register::ambient_sp ? architecture.traits().stack_pointer : place.base,
                     place.offset, architecture);
  }
  out << (colon.used() ? "" : "?");
}

void print_stack_slot(Text& out, Register base, int32_t offset, const Architecture& architecture) {
  out << '[' << architecture.register_name(base) << Displacement{offset} << ']';
}

void print_gc_slot(Text& out, const GcSlot& slot, const Architecture& architecture) {
  if (slot.base == GcSlot::Base::reg) {
    out << architecture.register_name(slot.reg);
  } else {
    out << (slot.base == GcSlot::Base::caller_sp ? "caller_sp" : architecture.register_name(slot.reg))
        << Displacement{slot.offset};
  }
  if (slot.pinned) {
    out << "(pinned)";
  }
  if (slot.is_this) {
    out << "(this)";
  }
}

void print_registers(Text& out, RegisterSet registers, const Architecture& architecture) {
  for (Separator space(" "); registers != 0; registers &= registers - 1) {
    out << space << architecture.register_name(static_cast<Register>(std::countr_zero(registers)));
  }
}

void print_unwind_code(Text& out, const UnwindCode& code, const Architecture& architecture) {
  out << code.op;
  if (code.registers != 0) {
    print_registers(out << ' ', code.registers, architecture);
  }
  if (code.bytes) {
    out << ' ' << *code.bytes;
  }
  if (code.stack_offset) {
    out << " at " << architecture.register_name(architecture.traits().stack_pointer)
        << Displacement{*code.stack_offset};
  }
}

} // namespace r2rscope

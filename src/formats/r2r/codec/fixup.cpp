#include "formats/r2r/codec/fixup.h"

#include "formats/metadata/metadata.h"

namespace r2rscope {
namespace {

namespace member_flag {
constexpr uint32_t unboxing_stub = 0x01;
constexpr uint32_t instantiating_stub = 0x02;
constexpr uint32_t instantiation = 0x04;
constexpr uint32_t slot = 0x08;
constexpr uint32_t member_ref = 0x10;
constexpr uint32_t constrained = 0x20;
constexpr uint32_t owner = 0x40;
constexpr uint32_t module = 0x80;
constexpr uint32_t async_variant = 0x100;
constexpr uint32_t all = 0x1ff;
} // namespace member_flag

namespace layout_flag {
constexpr uint32_t homogeneous = 0x01;
constexpr uint32_t alignment = 0x02;
constexpr uint32_t pointer_alignment = 0x04;
constexpr uint32_t references = 0x08;
constexpr uint32_t no_references = 0x10;
} // namespace layout_flag

constexpr uint8_t module_override = 0x80;

/// Fields use a subset of the methods' flags, with the same values.
MemberReference read_member(ByteReader& reader, Table definitions, ModuleIndex outer, TypeStore& types) {
  const size_t start = reader.position();
  const uint32_t flags = read_compressed(reader);
  if ((flags & ~member_flag::all) != 0) {
    reader.bytes().fail(start, "has the unknown member flags ", Hex{flags & ~member_flag::all});
  }
  const auto has = [flags](uint32_t flag) { return (flags & flag) != 0; };
  MemberReference member;
  member.unboxing_stub = has(member_flag::unboxing_stub);
  member.instantiating_stub = has(member_flag::instantiating_stub);
  member.async_variant = has(member_flag::async_variant);
  member.module = has(member_flag::module) ? ModuleIndex{read_compressed(reader)} : outer;
  if (has(member_flag::owner)) {
    member.owner = types.read(reader, member.module, outer);
  }
  if (has(member_flag::slot)) {
    member.slot = read_compressed(reader);
  } else {
    member.token = make_token(has(member_flag::member_ref) ? Table::member_ref : definitions, read_compressed(reader));
  }
  if (has(member_flag::instantiation)) {
    member.arguments = types.read(reader, outer, outer, read_compressed(reader));
  }
  if (has(member_flag::constrained)) {
    member.constraint = types.read(reader, member.module, outer);
  }
  return member;
}

class FixupReader {
public:
  FixupReader(Bytes signature, const Features& features, unsigned pointer_size)
      : reader_(signature.as("fixup signature")), features_(features), pointer_size_(pointer_size) {}

  Fixup read() && {
    read_kind();
    const auto payload_is = [&](FixupPayload payload) {
      return fixup_.kind != nullptr && fixup_.kind->payload == payload;
    };
    if (payload_is(FixupPayload::lookup) || payload_is(FixupPayload::type_and_lookup)) {
      fixup_.lookup_type = payload_is(FixupPayload::type_and_lookup) ? type() : Types{};
      fixup_.lookup = fixup_.kind;
      read_kind();
    }
    if (fixup_.kind != nullptr) {
      read_payload();
    }
    fixup_.size = reader_.position();
    return std::move(fixup_);
  }

private:
  uint32_t number() { return read_compressed(reader_); }
  Types type(uint32_t count = 1) { return fixup_.types.read(reader_, fixup_.module, fixup_.module, count); }
  MemberReference method() { return read_method_reference(reader_, fixup_.module, fixup_.types); }
  MemberReference field() { return read_member(reader_, Table::field, fixup_.module, fixup_.types); }

  void read_kind() {
    const uint8_t stored = reader_.byte();
    if ((stored & module_override) != 0) {
      fixup_.module = ModuleIndex{number()};
    }
    fixup_.member.module = fixup_.module;
    fixup_.kind = find_fixup_kind(stored & 0x7f);
    fixup_.number = fixup_.kind == nullptr ? stored & 0x7fU : 0;
  }

  void read_payload() {
    switch (fixup_.kind->payload) {
    case FixupPayload::lookup:
    case FixupPayload::type_and_lookup: reader_.fail("has a dictionary look-up inside another");
    case FixupPayload::type: fixup_.type = type(); break;
    case FixupPayload::method: fixup_.member = method(); break;
    case FixupPayload::method_def_row: fixup_.member.token = make_token(Table::method_def, number()); break;
    case FixupPayload::member_ref_row: fixup_.member.token = make_token(Table::member_ref, number()); break;
    case FixupPayload::slot_and_type:
      fixup_.member.slot = number();
      fixup_.member.owner = type();
      break;
    case FixupPayload::helper:
    case FixupPayload::string: fixup_.number = number(); break;
    case FixupPayload::type_layout: read_type_layout(); break;
    case FixupPayload::two_offsets_and_field: fixup_.base_offset = number(); [[fallthrough]];
    case FixupPayload::offset_and_field: fixup_.number = number(); [[fallthrough]];
    case FixupPayload::field: fixup_.member = field(); break;
    case FixupPayload::method_and_type:
      fixup_.member = method();
      fixup_.type = type();
      break;
    case FixupPayload::declaring_type:
      if (features_.declaring_type_by_method) {
        fixup_.member = method();
      } else {
        fixup_.type = type(fixup_.lookup != nullptr ? 2 : 1);
      }
      break;
    case FixupPayload::instruction_sets:
      for (uint32_t count = number(); count > 0; --count) {
        const uint32_t stored = number();
        fixup_.instruction_sets.push_back({stored >> 1, (stored & 1) != 0});
      }
      break;
    case FixupPayload::virtual_override: read_virtual_override(); break;
    case FixupPayload::il_body:
      fixup_.number = number();
      fixup_.il_copy = reader_.take(fixup_.number);
      fixup_.type = type(number());
      fixup_.member = method();
      break;
    case FixupPayload::code_address: fixup_.code = reader_.read<Rva>(); break;
    case FixupPayload::string_thunks: read_string_thunks(); break;
    case FixupPayload::two_addresses:
      fixup_.code = reader_.read<Rva>();
      fixup_.destination = reader_.read<Rva>();
      break;
    }
  }

  void read_type_layout() {
    fixup_.type = type();
    const uint32_t flags = number();
    TypeLayout& layout = fixup_.layout;
    layout.size = number();
    if ((flags & layout_flag::homogeneous) != 0) {
      layout.homogeneous_kind = number();
    }
    if ((flags & layout_flag::alignment) != 0) {
      layout.alignment = (flags & layout_flag::pointer_alignment) != 0 ? pointer_size_ : number();
    }
    if ((flags & (layout_flag::references | layout_flag::no_references)) == layout_flag::references) {
      layout.references = reader_.take(((layout.size / pointer_size_) + 7) / 8);
    }
  }

  void read_virtual_override() {
    const bool overridden = (number() & 1) != 0;
    fixup_.member = method();
    fixup_.type = type();
    if (overridden) {
      fixup_.implementation = method();
    }
  }

  void read_string_thunks() {
    while (reader_.peek() != 0) {
      const std::string_view name = reader_.bytes().c_string(reader_.position());
      reader_.take(name.size() + 1);
      fixup_.thunks.push_back({name, reader_.read<Rva>()});
    }
    reader_.byte();
  }

  ByteReader reader_;
  const Features& features_;
  unsigned pointer_size_;
  Fixup fixup_;
};

} // namespace

MemberReference read_method_reference(ByteReader& reader, ModuleIndex module, TypeStore& types) {
  return read_member(reader, Table::method_def, module, types);
}

Fixup decode_fixup(Bytes signature, const Features& features, unsigned pointer_size) {
  return FixupReader(signature, features, pointer_size).read();
}

} // namespace r2rscope

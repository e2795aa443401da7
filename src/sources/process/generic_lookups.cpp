#include "sources/process/generic_lookups.h"

#include "sources/process/method_descs.h"

namespace r2rscope {
namespace {

/// DictionaryEntryKind in the runtime's genericdict.h.
enum class LookupKind : uint8_t { type = 1, method, entry, constrained_entry, dispatch_cell, field, declaring_type };

class LookupReader {
public:
  LookupReader(Bytes signature, PublishedTypes& types, const Contract& runtime, IdentityPrinter& printer)
      : reader_(signature), types_(types), runtime_(runtime), printer_(printer) {}

  std::string read(bool is_of_type) {
    const auto kind = static_cast<LookupKind>(read_compressed(reader_));
    if (is_of_type) {
      read_compressed(reader_);
    }
    switch (kind) {
    case LookupKind::declaring_type: {
      const std::string base = type();
      return concat("typeof(", base, ") of ", type());
    }
    case LookupKind::type: return concat("typeof(", type(), ')');
    case LookupKind::method: return concat("methodof(", method(), ')');
    case LookupKind::entry: return method();
    case LookupKind::dispatch_cell: return "virtual " + method();
    case LookupKind::constrained_entry: {
      const std::string constraint = type();
      return concat(method(), " on ", constraint);
    }
    case LookupKind::field: break;
    }
    fail(Problem::unsupported, "a generic lookup is of another kind");
  }

private:
  std::string type() {
    ByteWriter signature;
    types_.translate_type(reader_, signature, {});
    return printer_.type(Bytes(signature.bytes()));
  }

  /// Of the next type, or of its generic definition.
  uint64_t peek_handle() const {
    ByteReader next = reader_;
    if (next.read<Element>() == Element::generic_instance) {
      next.byte();
    }
    return next.read<uint64_t>();
  }

  std::string method() {
    constexpr uint32_t has_arguments = 0x04;
    constexpr uint32_t has_slot = 0x08;
    constexpr uint32_t is_async_variant = 0x100;
    const uint64_t owner = peek_handle();
    ByteWriter types;
    types_.translate_type(reader_, types, {});
    const uint32_t flags = read_compressed(reader_);
    MethodIdentity identity{.is_async_variant = (flags & is_async_variant) != 0};
    if ((flags & has_slot) != 0) {
      identity = types_.identify_method(
          method_in_slot(runtime_, types_.class_of(owner), read_compressed(reader_)).value_or(0));
    } else {
      identity.module = types_.module(types_.type(peek_handle()).module);
      reader_.take(1 + sizeof(uint64_t));
      identity.token = make_token(Table::method_def, read_compressed(reader_));
    }
    const uint32_t count = (flags & has_arguments) != 0 ? reader_.checked_count(read_compressed(reader_)) : 0;
    for (uint32_t index = 0; index < count; ++index) {
      types_.translate_type(reader_, types, {});
    }
    identity.instance = stored_instance(true, count, types);
    return printer_.method(identity, MethodStyle::reference);
  }

  ByteReader reader_;
  PublishedTypes& types_;
  const Contract& runtime_;
  IdentityPrinter& printer_;
};

} // namespace

std::string name_generic_lookup(Bytes signature, bool is_of_type, PublishedTypes& types, const Contract& runtime,
                                IdentityPrinter& printer) {
  return LookupReader(signature, types, runtime, printer).read(is_of_type);
}

} // namespace r2rscope

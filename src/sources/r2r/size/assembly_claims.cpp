#include "sources/r2r/size/assembly_claims.h"

#include "formats/metadata/assembly.h"
#include "formats/metadata/il_body.h"
#include "sources/r2r/field_data.h"

#include <memory>

namespace r2rscope {
namespace {

/// Zero for a method without IL.
Rva il_address(const Metadata& metadata, uint32_t row) {
  const bool is_il = (metadata.value(column::method_impl_flags, row) & code_type_mask) == 0;
  return Rva{is_il ? metadata.value(column::method_rva, row) : 0};
}

/// By row, counted from 0.
std::vector<uint32_t> owners_of_il(const Metadata& metadata, ModuleIndex module, std::vector<SizeOwner>& owners) {
  std::vector<uint32_t> by_row(metadata.rows(Table::method_def), Claim::no_owner);
  for (uint32_t index = 0; index < owners.size(); ++index) {
    const Method& method = owners[index].method;
    if (method.module == module && method.signature == Rva{} && row_of(method.token) - 1 < by_row.size()) {
      by_row[row_of(method.token) - 1] = index;
    }
  }
  for (uint32_t row = 1; row <= by_row.size(); ++row) {
    if (by_row[row - 1] == Claim::no_owner && il_address(metadata, row) != Rva{}) {
      by_row[row - 1] = static_cast<uint32_t>(owners.size());
      owners.push_back({SizeOwner::Kind::definition, {.module = module, .token = make_token(Table::method_def, row)}});
    }
  }
  return by_row;
}

} // namespace

void add_assembly_claims(const Assembly& assembly, ModuleIndex module, const AddressMap& addresses, Ledger& ledger,
                         ClaimWork& work) {
  const Metadata& metadata = assembly.metadata();
  const auto owners = std::make_shared<const std::vector<uint32_t>>(
      ledger.tracks_owners() ? owners_of_il(metadata, module, ledger.owners()) : std::vector<uint32_t>());
  work.add(metadata.rows(Table::method_def), 4096,
           [&metadata, &addresses, owners](uint32_t index, ClaimWork::Worker, FoundClaims& found) {
             if (const Rva rva = il_address(metadata, index + 1); rva != Rva{}) {
               const Bytes rest = addresses.at(rva, "IL body");
               found.add(Claim::shared(Part::il, rest.clip(0, IlBody::read(rest).size),
                                       owners->empty() ? Claim::no_owner : (*owners)[index]));
             }
           });
  work.add(1, 1, [&assembly, module, &addresses](uint32_t, ClaimWork::Worker, FoundClaims& found) {
    std::vector<FieldData> fields;
    add_field_data(assembly, module, fields);
    for (const FieldData& field : fields) {
      found.add(Claim::own(Part::fields, addresses.find(field.range.rva).clip(0, field.range.size)));
    }
  });
}

} // namespace r2rscope

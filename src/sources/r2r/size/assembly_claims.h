#pragma once

#include "base/address_map.h"
#include "formats/metadata/assembly.h"
#include "sources/r2r/size/claim_work.h"

namespace r2rscope {

/// Adds the finding of an assembly's IL bodies and field data, which lie at `addresses`. The IL of a method goes to its
/// owner in the ledger if it has one that is not an instance, and otherwise to a new one.
void add_assembly_claims(const Assembly& assembly, ModuleIndex module, const AddressMap& addresses, Ledger& ledger,
                         ClaimWork& work);

} // namespace r2rscope

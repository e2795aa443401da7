#pragma once

#include "sources/process/address_uses.h"
#include "sources/process/published_types.h"

namespace r2rscope {

class AddressNames {
public:
  AddressNames(const Contract& /*runtime*/, PublishedTypes& /*types*/, const Target& /*target*/) {}
  void name_all(CollectedBody& /*body*/, std::span<const AddressUse> /*uses*/) {}
};

} // namespace r2rscope

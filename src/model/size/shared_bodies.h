#pragma once

#include "model/method_table.h"
#include "model/size/ledger.h"

#include <span>

namespace r2rscope {

/// After the ledger is settled: methods that share a body share what was claimed for it.
void share_bodies(const MethodTable& table, std::span<SizeOwner> owners);

} // namespace r2rscope

#pragma once

#include "arch/native_abi.h"

namespace r2rscope::x64 {

const NativeAbi& native_abi();

} // namespace r2rscope::x64

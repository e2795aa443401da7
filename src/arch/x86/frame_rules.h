#pragma once

#include "arch/native_abi.h"

namespace r2rscope::x86 {

const NativeAbi& native_abi();

} // namespace r2rscope::x86

#pragma once

#include "base/text.h"

#include <r2rscope/error.h>

namespace r2rscope {

template <class... Parts> [[noreturn, gnu::cold, gnu::noinline]] void fail(Problem problem, const Parts&... parts) {
  throw Error(problem, concat(parts...));
}

} // namespace r2rscope

#pragma once

#include "analysis/verify/finding.h"
#include "analysis/verify/method_code.h"

namespace r2rscope {

/// That the code decodes, that every offset in the method's tables lies on an instruction, and that safepoints follow
/// calls.
void check_code(const MethodCode& method, const Target& target, Findings& findings);

} // namespace r2rscope

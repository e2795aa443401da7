#pragma once

#include "formats/r2r/codec/pgo.h"
#include "output/sink.h"

#include <functional>

namespace r2rscope {

inline constexpr Key profile_il_key{"il", "IL Offset", Style::hex4};

/// As members of the record that is open. `name_handle` adds the name of a type or method, or returns false.
void describe_pgo_record(Sink& sink, const PgoRecord& record, const std::function<bool(int64_t)>& name_handle);

} // namespace r2rscope

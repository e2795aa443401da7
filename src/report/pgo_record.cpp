#include "report/pgo_record.h"

#include "report/keys.h"

namespace r2rscope {

void describe_pgo_record(Sink& sink, const PgoRecord& record, const std::function<bool(int64_t)>& name_handle) {
  static constexpr Key count_key{"count", "Count"};
  static constexpr Key other_key{"other", "Other"};
  static constexpr Key values_key{"values", "Values"};
  sink.number(profile_il_key, record.il);
  sink.text(key::kind, Named{pgo_kind_names(), record.kind});
  sink.number(count_key, record.count);
  sink.number(other_key, record.other);
  const Sink::Scope values = sink.list(values_key);
  for (const int64_t value : record.values) {
    if (!record.holds_handles()) {
      sink.number(Sink::no_key, value);
    } else if (!name_handle(value)) {
      sink.string(Sink::no_key, value == 0 ? "null" : "unknown");
    }
  }
}

} // namespace r2rscope

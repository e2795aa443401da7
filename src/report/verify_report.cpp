#include "report/verify_report.h"

namespace r2rscope {
namespace {

/// A line of text, in place of fields that only JSON has.
constexpr Key sentence_key{"", ""};

void describe_round_trips(Sink& sink, const VerifyCounts& counts) {
  static constexpr Key list_key{"round_trip", "Round trip"};
  static constexpr Key kind_key{"kind", "Kind"};
  static constexpr Key blobs_key{"blobs", "Blobs"};
  static constexpr Key value_key{"same_value", "Equal in value"};
  static constexpr Key bytes_key{"same_bytes", "Equal in bytes"};
  static constexpr auto columns =
      std::to_array<TableColumn>({{&kind_key, -6}, {&blobs_key, 10}, {&value_key, 14}, {&bytes_key, 14}});
  const Sink::Scope table = sink.table(list_key, columns);
  for (size_t kind = 0; const RoundTripCounts& each : counts.round_trips) {
    const Sink::Scope row = sink.item(Layout::line);
    sink.string(kind_key, blob_kind_names.at(kind++));
    sink.number(blobs_key, static_cast<int64_t>(each.blobs));
    sink.number(value_key, static_cast<int64_t>(each.same_value));
    sink.number(bytes_key, static_cast<int64_t>(each.same_bytes));
  }
}

} // namespace

Sink::Scope begin_findings(Sink& sink) {
  static constexpr Key findings_key{"findings", ""};
  return sink.list(findings_key, Layout::paragraph);
}

void describe_findings(Sink& sink, std::string_view path, std::span<const Finding> findings, bool shows_notes) {
  static constexpr Key file_key{"path", "", Style::hidden};
  static constexpr Key code_key{"code", "", Style::hidden};
  static constexpr Key severity_key{"severity", "", Style::hidden};
  static constexpr Key method_key{"method", "", Style::hidden};
  static constexpr Key rva_key{"rva", "", Style::hidden};
  static constexpr Key message_key{"message", "", Style::hidden};
  for (const Finding& finding : findings) {
    const Severity severity = severity_of(finding.check);
    sink.flush_if_large();
    const Sink::Scope record = sink.item(Layout::block);
    sink.string(file_key, path);
    sink.string(code_key, check_code(finding.check));
    sink.string(severity_key, severity_name(severity));
    sink.string(method_key, finding.method);
    sink.address(rva_key, finding.rva);
    sink.string(message_key, finding.message);
    if (severity != Severity::note || shows_notes) {
      sink.text(sentence_key, path, ": ", severity_name(severity), ' ', check_code(finding.check), " at ", finding.rva,
                finding.method.empty() ? "" : " in ", finding.method, ": ", finding.message);
    }
  }
}

void describe_totals(Sink& sink, const VerifyResult& totals, bool round_trip) {
  static constexpr Key summary_key{"summary", ""};
  static constexpr auto keys = std::to_array<Key>({
      {"images", "Images"},
      {"methods", "Methods"},
      {"methods_with_il", "With IL"},
      {"errors", "Errors"},
      {"suspects", "Suspects"},
      {"notes", "Notes"},
  });
  if (round_trip) {
    describe_round_trips(sink, totals.counts);
  }
  const Sink::Scope summary = sink.record(summary_key, Layout::line);
  for (size_t index = 0;
       const uint64_t count : {totals.images, totals.counts.methods, totals.counts.methods_with_il,
                               totals.of(Severity::error), totals.of(Severity::suspect), totals.of(Severity::note)}) {
    sink.number(keys.at(index++), static_cast<int64_t>(count));
  }
}

} // namespace r2rscope

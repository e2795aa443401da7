// MIBC profiles, plain and zipped.

#include "formats/mibc/mibc_writer.h"
#include "report/mibc_report.h"
#include "targets.h"

namespace r2rscope::fuzz {

void mibc(Bytes input) {
  Diagnostics diagnostics;
  const Mibc profile(input, diagnostics);
  StringOutput output;
  const std::unique_ptr<Sink> sink = make_sink(output, {.format = Format::json});
  {
    const Sink::Scope document = sink->record(Sink::no_key);
    describe_mibc(*sink, profile);
    describe_profiled_methods(*sink, profile, profile.methods(), true, 1, diagnostics);
  }
  find_profiled_methods(profile, {.pattern = "Box<long>.Reached_*"}, diagnostics);

  MibcWriter writer;
  writer.add(profile, diagnostics);
  writer.add(profile, diagnostics);
  const std::vector<uint8_t> merged = writer.finish();
  Diagnostics of_copy;
  const Mibc copy(Bytes(merged), of_copy);
  require(of_copy.empty() && copy.methods().size() == writer.method_count(), "a written profile has all its methods");
  for (const MibcMethod& method : copy.methods()) {
    require(attempt([&] { copy.data(method); }), "a written profile's data can be read");
  }
}

} // namespace r2rscope::fuzz

#include "linux/gdb/jit_symbols.h"

#include "base/escape.h"
#include "export/companion.h"
#include "model/name_reader.h"
#include "os/output_file.h"

#include <algorithm>

namespace r2rscope {

bool JitSymbols::Companion::overlaps(const CollectedBody& body) const {
  const auto run = std::ranges::upper_bound(runs, body.address, {}, &CodeRun::end);
  return run != runs.end() && run->address < body.address + body.code.code.size();
}

SymbolFileChanges JitSymbols::add(CollectedBodies bodies, Diagnostics& diagnostics) {
  std::vector<const CollectedBody*> wanted;
  std::ranges::copy_if(bodies, std::back_inserter(wanted),
                       [&](const CollectedBody* body) { return exported_.insert(body).second; });
  SymbolFileChanges changes;
  if (!wanted.empty()) {
    changes.removed = remove_overlapping(wanted);
    diagnostics.attempt(
        [&] { changes.added = companions_.emplace_back(export_bodies(std::move(wanted), diagnostics)).path; });
  }
  return changes;
}

/// Their bodies that are still there become wanted too.
std::vector<std::filesystem::path> JitSymbols::remove_overlapping(std::vector<const CollectedBody*>& wanted) {
  const auto stale = std::ranges::stable_partition(companions_, [&](const Companion& companion) {
    return std::ranges::none_of(wanted, [&](const CollectedBody* body) { return companion.overlaps(*body); });
  });
  std::vector<std::filesystem::path> removed;
  for (const Companion& companion : stale) {
    removed.push_back(companion.path);
    std::ranges::copy_if(companion.bodies, std::back_inserter(wanted),
                         [&](const CollectedBody* body) { return collector_.body_at(body->address) == body; });
  }
  companions_.erase(stale.begin(), stale.end());
  return removed;
}

JitSymbols::Companion JitSymbols::export_bodies(std::vector<const CollectedBody*> bodies, Diagnostics& diagnostics) {
  std::vector<uint64_t> others;
  for (const Companion& companion : companions_) {
    std::ranges::transform(companion.runs, std::back_inserter(others), &CodeRun::address);
  }
  std::ranges::sort(others);
  const ProcessPlacement placement{.other_bodies = others};

  const std::unique_ptr<const CodeSource> capture = open_collected(collector_, bodies, diagnostics);
  const std::filesystem::path path = folder_.path() / concat("jit", ++files_);
  const IlListing listing(*capture, path.native() + ".il", diagnostics);
  OutputFile file(path, nullptr);
  write_companion(file, listing.recorded_name(), *capture, {.listing = &listing, .placement = placement}, diagnostics);
  file.commit();
  return {path, std::move(bodies), CodeRuns(*capture, placement).all()};
}

std::vector<std::string> JitSymbols::names_in(const CollectedBody& body) {
  const std::vector<uint8_t> file = write_collected(collector_, std::array{&body});
  const Capture capture = Capture::read(Bytes(file), Diagnostics::unreported());
  std::vector<std::string> names;
  Name name;
  for (const CapturedMethod& method : capture.methods) {
    parse_name(capture.text(method.reference), name);
    names.emplace_back(name.head());
  }
  for (const CapturedDocument& document : capture.documents) {
    names.push_back(concat(Escaped{capture.text(document.name)}));
  }
  return names;
}

std::optional<uint32_t> JitSymbols::method_end(const std::string& path, uint32_t line) {
  if (!method_ends_.contains(path)) {
    collector_.types().add_all_modules();
    method_ends_.try_emplace(path, *open_collected(collector_, {}, Diagnostics::unreported()), path);
  }
  return method_ends_.at(path).from(line);
}

} // namespace r2rscope

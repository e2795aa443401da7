#include "base/escape.h"
#include "report/profile/profile_report.h"

#include <algorithm>
#include <ranges>

namespace r2rscope {
namespace {

/// The format has no way to quote the semicolon that parts frames.
std::string folded_name(std::string name) {
  std::ranges::replace(name, ';', ':');
  return name;
}

} // namespace

void write_folded_stacks(Sink& sink, const Profile& profile) {
  std::vector<std::string> names;
  names.reserve(profile.functions.size());
  for (const Profile::Function& function : profile.functions) {
    names.push_back(folded_name(function.name) + (function.kind == SymbolKind::kernel ? "_[k]" : ""));
  }

  // Threads of one name are one root, as in a pool.
  std::map<std::string_view, std::map<uint32_t, uint64_t>> threads;
  for (const Profile::Stack& stack : profile.stacks) {
    threads[profile.samples->threads[stack.thread].name][stack.call] += stack.samples;
  }

  Text line;
  std::vector<const Profile::Call*> calls;
  for (const auto& [thread, stacks] : threads) {
    const std::string root = folded_name(concat(Escaped{thread}));
    for (const auto& [innermost, count] : stacks) {
      calls.clear();
      for (uint32_t call = innermost; call != Profile::none; call = calls.back()->caller) {
        calls.push_back(&profile.calls[call]);
      }
      sink.verbatim(root);
      for (const Profile::Call* call : std::views::reverse(calls)) {
        line.clear();
        sink.verbatim((line << ';' << names[call->function] << (call->is_inlined ? "_[i]" : "")).view());
        sink.flush_if_large();
      }
      sink.verbatim(concat(' ', count, '\n'));
    }
  }
}

} // namespace r2rscope

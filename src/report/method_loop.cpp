#include "report/method_loop.h"

#include "base/ordered_map.h"
#include "os/processors.h"

#include <algorithm>
#include <memory>
#include <vector>

namespace r2rscope {

void describe_in_parallel(Sink& sink, std::span<const Method> methods, unsigned jobs, Diagnostics& diagnostics,
                          const std::function<MethodDescriber()>& make_describer) {
  describe_items_in_parallel(sink, methods.size(), jobs, diagnostics, [&]() -> ItemDescriber {
    return [methods, describe = make_describer()](Sink& fork, size_t index, Diagnostics& problems) {
      describe(fork, methods[index], problems);
    };
  });
}

void describe_items_in_parallel(Sink& sink, size_t count, unsigned jobs, Diagnostics& diagnostics,
                                const std::function<ItemDescriber()>& make_describer) {
  // A piece's text then fits in a core's cache.
  constexpr size_t piece_length = 64;
  if (count == 0) {
    return;
  }
  // A fork is made from the sink as it stands now, so none can be made once another thread may be adding to it.
  const Schedule schedule((count + piece_length - 1) / piece_length, thread_count(jobs));
  std::vector<std::unique_ptr<Sink>> forks(schedule.slots());
  std::ranges::generate(forks, [&] { return sink.fork(); });
  const auto make_worker = [&] {
    return [&, describe = make_describer()](size_t piece, Diagnostics& problems) {
      for (size_t index = piece * piece_length; index < std::min(count, (piece + 1) * piece_length); ++index) {
        describe(*forks[piece % forks.size()], index, problems);
      }
    };
  };
  ordered_map<Diagnostics>(schedule, make_worker, [&](size_t piece, Diagnostics& problems) {
    sink.join(*forks[piece % forks.size()]);
    diagnostics.absorb(problems);
  });
}

} // namespace r2rscope

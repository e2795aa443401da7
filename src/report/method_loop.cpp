#include "report/method_loop.h"

#include "base/parallel.h"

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
  struct Slot {
    std::unique_ptr<Sink> sink;
    Diagnostics diagnostics;
  };

  if (count == 0) {
    return;
  }
  const OrderedLoop loop((count + piece_length - 1) / piece_length, jobs);
  std::vector<ItemDescriber> describers(loop.workers());
  std::vector<Slot> slots(loop.slots());
  for (Slot& slot : slots) {
    slot.sink = sink.fork();
  }
  loop.run(
      [&](size_t piece, size_t worker, size_t slot) {
        if (!describers[worker]) {
          describers[worker] = make_describer();
        }
        for (size_t index = piece * piece_length; index < std::min(count, (piece + 1) * piece_length); ++index) {
          describers[worker](*slots[slot].sink, index, slots[slot].diagnostics);
        }
      },
      [&](size_t slot) {
        sink.join(*slots[slot].sink);
        diagnostics.absorb(slots[slot].diagnostics);
      });
}

} // namespace r2rscope

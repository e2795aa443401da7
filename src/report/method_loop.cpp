#include "report/method_loop.h"

#include "base/parallel.h"
#include "base/pieces.h"

#include <memory>
#include <vector>

namespace r2rscope {

void describe_in_parallel(Sink& sink, std::span<const Method> methods, unsigned jobs, Diagnostics& diagnostics,
                          const std::function<MethodDescriber()>& make_describer) {
  // A piece's text then fits in a core's cache.
  const Pieces<const Method> pieces{methods, 64};
  struct Slot {
    std::unique_ptr<Sink> sink;
    Diagnostics diagnostics;
  };

  if (methods.empty()) {
    return;
  }
  const OrderedLoop loop(pieces.count(), jobs);
  std::vector<MethodDescriber> describers(loop.workers());
  std::vector<Slot> slots(loop.slots());
  for (Slot& slot : slots) {
    slot.sink = sink.fork();
  }
  loop.run(
      [&](size_t piece, size_t worker, size_t slot) {
        if (!describers[worker]) {
          describers[worker] = make_describer();
        }
        for (const Method& method : pieces[piece]) {
          describers[worker](*slots[slot].sink, method, slots[slot].diagnostics);
        }
      },
      [&](size_t slot) {
        sink.join(*slots[slot].sink);
        diagnostics.absorb(slots[slot].diagnostics);
      });
}

} // namespace r2rscope

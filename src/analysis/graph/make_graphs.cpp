#include "analysis/graph/make_graphs.h"

namespace r2rscope {

std::vector<FlowGraph> make_graphs(const MethodSelection& selection, const GraphRequest& request,
                                   Diagnostics& diagnostics) {
  std::vector<FlowGraph> graphs;
  for (const MethodSelection::OfImage& part : selection.images) {
    for (const Method& method : part.methods) {
      MethodGraphs maker(*part.image, request.listing);
      if (std::optional<FlowGraph> graph =
              request.of_il ? maker.of_il(method, diagnostics) : maker.of_native_code(method, diagnostics)) {
        graphs.push_back(std::move(*graph));
      }
    }
  }
  return graphs;
}

} // namespace r2rscope

#include "analysis/search/select_methods.h"

#include "os/files.h"
#include "sources/input/given_files.h"

#include <algorithm>

namespace r2rscope {

bool SelectionResult::is_empty() const {
  return std::ranges::all_of(selection.images,
                             [](const MethodSelection::OfImage& part) { return part.methods.empty(); });
}

void SelectionResult::report_references(Diagnostics& diagnostics) const {
  std::vector<const Originals*> originals;
  for (const OpenedSource& each : images) {
    each.image->modules().report_missing(diagnostics);
    originals.push_back(&each.image->originals());
  }
  Originals::report_unused(originals, diagnostics);
}

SelectionResult select_methods(const SelectionRequest& request, Diagnostics& diagnostics) {
  SelectionResult result{
      .images = is_folder(request.input)
                    ? open_folder(request.input, request.open, request.members, diagnostics)
                    : open_input(InputFile::open(request.input), request.open, request.members, diagnostics),
      .selection = {.jobs = request.jobs},
      .query = request.query};
  const FunctionTable& functions = result.images.front().image->functions();
  for (const uint32_t number : request.functions) {
    result.query.addresses.push_back(number < functions.size() ? raw(functions[number].code.rva) : number);
  }
  for (const auto& [member, image] : result.images) {
    Diagnostics of_image;
    std::vector<Method> methods;
    if (request.has_query() || request.selects_all) {
      methods = request.find(*image, result.query, of_image);
    }
    if (request.sorts_by_name) {
      sort_by_name(*image, methods);
    }
    result.selection.images.push_back({image.get(), member, std::move(methods)});
    diagnostics.absorb(of_image, member);
  }
  return result;
}

} // namespace r2rscope

#include "analysis/search/name_order.h"

#include "analysis/search/method_paths.h"

#include <algorithm>
#include <map>

namespace r2rscope {

void sort_by_name(const CodeSource& image, std::vector<Method>& methods) {
  MethodReader reader(image);
  std::multimap<std::string, Method> sorted;
  for (const Method& method : methods) {
    Text name;
    succeeds([&] {
      name << plain_path_of(image, method, reader) << ' ';
      name << reader.name(method, MethodStyle::reference).view();
    });
    sorted.emplace(name.view(), method);
  }
  std::ranges::transform(sorted, methods.begin(), [](const auto& entry) { return entry.second; });
}

} // namespace r2rscope

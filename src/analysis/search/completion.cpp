#include "analysis/search/completion.h"

#include "analysis/search/find_methods.h"
#include "analysis/search/method_paths.h"

namespace r2rscope {

std::set<std::string> complete_pattern(const CodeSource& image, std::string_view typed) {
  MethodReader reader(image);
  std::set<std::string> names;
  for (const Method& method : find_methods(image, {}, Diagnostics::unreported())) {
    succeeds([&] {
      const std::string path = '.' + plain_path_of(image, method, reader);
      const std::string start = concat('.', typed);
      // With nothing typed, every part of every name would do.
      for (size_t at = path.find(start); at != std::string::npos && (at == 0 || !typed.empty());
           at = path.find(start, at + 1)) {
        // The dot of `.ctor` ends nothing.
        const size_t from = at + start.size();
        const size_t dot = path.find('.', path[from - 1] == '.' ? from + 1 : from);
        names.insert(path.substr(at + 1, dot == std::string::npos ? dot : dot - at));
      }
    });
  }
  return names;
}

} // namespace r2rscope

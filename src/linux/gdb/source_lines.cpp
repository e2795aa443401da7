#include "linux/gdb/source_lines.h"

#include "base/escape.h"

#include <algorithm>

namespace r2rscope {

MethodEnds::MethodEnds(const CodeSource& source, std::string_view path) {
  for (uint32_t index = 0; index < source.modules().size(); ++index) {
    succeeds([&] {
      const ModuleIndex module{index};
      const PortablePdb* pdb = source.originals().pdb(module);
      for (uint32_t row = 1; pdb != nullptr && row <= pdb->document_count(); ++row) {
        if (concat(Escaped{pdb->document(row).path}) == path) {
          add_methods(*pdb, source.modules().find(module)->metadata().rows(Table::method_def), &pdb->document(row));
        }
      }
    });
  }
}

void MethodEnds::add_methods(const PortablePdb& pdb, uint32_t methods, const Document* document) {
  MethodSource method;
  for (uint32_t row = 1; row <= methods; ++row) {
    method.clear();
    pdb.read_method(make_token(Table::method_def, row), method);
    std::erase_if(method.points,
                  [&](const SequencePoint& each) { return each.document != document || each.is_hidden(); });
    const auto last = std::ranges::max_element(method.points, {}, &SequencePoint::line);
    for (const SequencePoint& point : method.points) {
      ends_[point.line] = std::max(ends_[point.line], last->line);
    }
  }
}

std::optional<uint32_t> MethodEnds::from(uint32_t line) const {
  const auto next = ends_.lower_bound(line);
  return next != ends_.end() ? std::optional(next->second) : std::nullopt;
}

} // namespace r2rscope

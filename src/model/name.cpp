#include "model/name.h"

#include <algorithm>

namespace r2rscope {

const NamePart* NameParts::find(NameRole role) const {
  for (const NamePart& part : *this) {
    if (part.role == role) {
      return &part;
    }
  }
  return nullptr;
}

std::vector<const NamePart*> NameParts::all(NameRole role) const {
  std::vector<const NamePart*> found;
  for (const NamePart& part : *this) {
    if (part.role == role) {
      found.push_back(&part);
    }
  }
  return found;
}

void Name::clear() {
  text.clear();
  parts.clear();
  ordinals.clear();
  name_space = owner = member = {};
}

std::string Name::plain_path() const {
  Text path;
  Separator dot(".");
  for (const NamePart* step : steps()) {
    path << dot << view(step);
  }
  return path.str();
}

std::string_view Name::head() const {
  const NamePart* parameters = find(NameRole::parameters);
  return parameters != nullptr ? view().substr(0, parameters->span.offset) : view();
}

Name Name::without_ordinals() const {
  const std::span<const TextSpan> removed = ordinals.all();
  std::vector<size_t> removed_before{0};
  for (const TextSpan each : removed) {
    removed_before.push_back(removed_before.back() + each.size);
  }
  const auto moved = [&](size_t offset) {
    const auto later = std::ranges::lower_bound(removed, offset, {}, &TextSpan::offset);
    return offset - removed_before[static_cast<size_t>(later - removed.begin())];
  };
  const auto moved_span = [&](TextSpan span) { return span_between(moved(span.offset), moved(end_of(span))); };
  Name plain{{}, parts, moved_span(name_space), moved_span(owner), moved_span(member)};
  print_without_ordinals(plain.text);
  for (NamePart& part : plain.parts) {
    part.span = moved_span(part.span);
  }
  return plain;
}

void Name::append_variant(std::string_view variant) {
  add(NameRole::variant, span_between(text.size(), text.size() + variant.size()));
  text << variant << ' ';
}

} // namespace r2rscope

#include "model/name.h"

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

void Name::append_variant(std::string_view variant) {
  add(NameRole::variant, span_between(text.size(), text.size() + variant.size()));
  text << variant << ' ';
}

} // namespace r2rscope

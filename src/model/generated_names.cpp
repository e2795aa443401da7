#include "model/generated_names.h"

namespace r2rscope {

GeneratedName GeneratedName::of(std::string_view word) {
  const size_t close = word.starts_with('<') ? word.rfind('>') : std::string_view::npos;
  if (close == std::string_view::npos) {
    return {};
  }
  const std::string_view origin = word.substr(1, close - 1);
  const std::string_view rest = word.substr(close + 1);
  if (rest.starts_with("b__")) {
    return {Kind::lambda, origin};
  }
  if (rest.starts_with("g__")) {
    return {Kind::local_function, origin};
  }
  return {rest.starts_with('d') ? Kind::state_machine : Kind::other, origin};
}

std::string state_machine_origin(const Name& method) {
  const std::vector<const NamePart*> steps = method.steps();
  if (steps.size() < 3 || method.view(steps.back()) != "MoveNext") {
    return {};
  }
  const GeneratedName machine = GeneratedName::of(method.view(steps[steps.size() - 2]));
  if (machine.kind != GeneratedName::Kind::state_machine) {
    return {};
  }
  Text path;
  for (size_t index = 0; index + 2 < steps.size(); ++index) {
    path << method.view(steps[index]) << '.';
  }
  return (path << machine.written_in).str();
}

std::string_view written_owner(const Name& method) {
  const std::vector<const NamePart*> steps = method.steps();
  size_t end = end_of(method.owner);
  for (size_t index = steps.size(); index-- > 1;) {
    if (steps[index]->span.offset >= end) {
      continue;
    }
    const GeneratedName type = GeneratedName::of(method.view(steps[index]));
    const bool is_closure = type.kind != GeneratedName::Kind::none && type.written_in.empty();
    if (!is_closure && type.kind != GeneratedName::Kind::state_machine) {
      break;
    }
    end = steps[index]->span.offset - 1;
  }
  return method.view(span_between(method.owner.offset, end));
}

} // namespace r2rscope

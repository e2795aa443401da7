#include "analysis/listing/callees.h"

#include "model/method_reader.h"
#include "model/notations.h"

#include <algorithm>

namespace r2rscope {

std::string_view callee_of(const Reference& target) {
  if (target.kind != ReferenceKind::method) {
    return {};
  }
  for (const NamePart& part : target.name->top()) {
    if (const std::string_view word = target.name->view(&part); word != "[unbox]" && word != "[inst]") {
      return target.name->view().substr(part.span.offset);
    }
  }
  return {};
}

void Callees::add(const CodeSource& image, std::span<const Method> methods) {
  MethodReader reader(image);
  for (const Method& method : methods) {
    succeeds([&] {
      const Candidate candidate{&image, image.compilation_of(method), count_};
      const Name& name = reader.name(method, MethodStyle::reference, NameDetail::whole);
      add(name.str(), candidate);
      // The JIT's code has the JIT's names for what it calls.
      if (const std::string shorter = without_referents(name); candidate.compilation && shorter != name.view()) {
        add(shorter, candidate);
      }
    });
    ++count_;
  }
}

void Callees::add(const std::string& name, const Candidate& candidate) {
  std::vector<Candidate>& namesakes = by_name_[name];
  Candidate* last = !namesakes.empty() && namesakes.back().image == candidate.image ? &namesakes.back() : nullptr;
  if (last != nullptr && last->compilation && candidate.compilation &&
      last->compilation->method == candidate.compilation->method) {
    if (candidate.compilation->sequence > last->compilation->sequence) {
      *last = candidate;
    }
  } else if (namesakes.size() < 2 || namesakes[namesakes.size() - 2].image != candidate.image) {
    // Two of one image are enough to tell that the name is ambiguous.
    namesakes.push_back(candidate);
  }
}

std::optional<uint32_t> Callees::find(const CodeSource& caller, std::string_view name) const {
  const auto found = by_name_.find(std::string(name));
  if (found == by_name_.end()) {
    return std::nullopt;
  }
  const std::vector<Candidate>& namesakes = found->second;
  if (std::ranges::count(namesakes, &caller, &Candidate::image) == 1) {
    return std::ranges::find(namesakes, &caller, &Candidate::image)->number;
  }
  return namesakes.size() == 1 ? std::optional(namesakes.front().number) : std::nullopt;
}

} // namespace r2rscope

#include "model/code_map.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace r2rscope {
namespace {

/// By native offset, such as `catch EH#1`: the first clause that a funclet serves, numbered as in the listing.
std::unordered_map<uint32_t, std::string> funclet_roles(const MethodBody& body) {
  std::unordered_map<uint32_t, std::string> roles;
  for (size_t index = 0; index < body.clauses.size(); ++index) {
    const ExceptionClause& clause = body.clauses[index];
    const bool has_filter = clause.has(ExceptionClause::filter);
    roles.emplace(clause.handler_start, concat(has_filter ? "catch" : clause.kind(), " EH#", index));
    if (has_filter) {
      roles.emplace(clause.type_or_filter, concat("filter EH#", index));
    }
  }
  return roles;
}

} // namespace

std::string_view stretch_kind_name(StretchKind kind) {
  switch (kind) {
  case StretchKind::method: return "method";
  case StretchKind::funclet: return "funclet";
  case StretchKind::cold: return "cold";
  case StretchKind::thunk: return "thunk";
  case StretchKind::function: break;
  }
  return "function";
}

void add_stretches(const Method& method, const MethodBody& body, std::vector<Stretch>& stretches) {
  const std::string_view name = body.name.view();
  std::unordered_map<uint32_t, std::string> roles = funclet_roles(body);
  const Function* previous = nullptr;
  for (const Function& function : body.functions) {
    const auto size = static_cast<uint32_t>(function.code.size());
    // Very long code is cut into fragments, each with a runtime function.
    if (previous != nullptr && !function.starts_funclet && function.kind == previous->kind &&
        function.rva == stretches.back().code.end()) {
      stretches.back().code.size += size;
      continue;
    }
    Stretch stretch{.code = {function.rva, size},
                    .method = &method,
                    .offset = function.offset,
                    .written_method = body.source.written_method};
    if (function.starts_funclet) {
      stretch.kind = StretchKind::funclet;
      stretch.name = concat(name, " [", roles[function.offset], ']');
    } else if (previous != nullptr) {
      stretch.kind = StretchKind::cold;
      stretch.name = concat(name, " [cold]");
    } else {
      stretch.name = name;
    }
    stretches.push_back(std::move(stretch));
    previous = &function;
  }
}

Frames frames_at(const Stretch& stretch, Rva rva) {
  const uint32_t offset = stretch.offset + (rva - stretch.code.rva);
  const CodePosition& position = position_at(stretch.positions, offset);
  // A prolog or an epilog is the method's own, whatever came before it.
  const bool may_be_inlined = stretch.inlines != nullptr && position.il >= 0;
  return {&position, may_be_inlined ? stretch.inlines->frames_at(offset) : std::vector<InlinedFrame>()};
}

Stretch unowned_stretch(const CodeSource& image, uint32_t function) {
  return {image.functions()[function].code, StretchKind::function, concat("runtime function ", function)};
}

CodeMap::CodeMap(const CodeSource& image, Detail detail)
    : image_(image), detail_(detail), reader_(image), stretches_(image.functions().size()),
      visited_(image.functions().size()) {}

void CodeMap::read_method(const Method& method, Diagnostics& diagnostics) {
  const bool with_positions = detail_ == Detail::positions;
  const MethodBody* body = reader_.read(method, stretch_parts(with_positions), diagnostics);
  if (body == nullptr) {
    return;
  }
  Owner& owner = *owners_.emplace_back(std::make_unique<Owner>());
  add_stretches(method, *body, owner.stretches);
  if (with_positions) {
    find_code_positions(*body, owner.positions);
    owner.inlines = body->inlines.size() > 1 ? std::make_unique<const InlineTree>(*body) : nullptr;
  }
  auto function = body->functions.begin();
  for (Stretch& stretch : owner.stretches) {
    stretch.positions = owner.positions;
    stretch.inlines = owner.inlines.get();
    for (; function != body->functions.end() && stretch.code.contains(function->rva); ++function) {
      stretches_[function->index] = &stretch;
    }
  }
}

const Stretch* CodeMap::of_function(uint32_t index, Diagnostics& diagnostics) {
  if (stretches_[index] != nullptr) {
    return stretches_[index];
  }
  if (const std::span<const Method> methods = image_.methods().owners_of(index);
      !methods.empty() && !visited_[methods.front().function]) {
    visited_[methods.front().function] = true;
    read_method(methods.front(), diagnostics);
  }
  if (stretches_[index] == nullptr) {
    Stretch stretch = unowned_stretch(image_, index);
    Owner& owner = *owners_.emplace_back(std::make_unique<Owner>());
    stretches_[index] = &owner.stretches.emplace_back(std::move(stretch));
  }
  return stretches_[index];
}

std::span<const Stretch> CodeMap::thunks(Diagnostics& diagnostics) {
  if (!thunks_) {
    std::vector<Stretch>& stretches = thunks_.emplace();
    for (ImportThunk& thunk : image_.thunks(diagnostics)) {
      stretches.push_back({thunk.code, StretchKind::thunk, std::move(thunk.name)});
    }
    return stretches;
  }
  return *thunks_;
}

const Stretch* CodeMap::find(Rva rva, Diagnostics& diagnostics) {
  if (const std::optional<uint32_t> function = image_.functions().find(rva)) {
    return of_function(*function, diagnostics);
  }
  const std::span<const Stretch> sorted = thunks(diagnostics);
  const auto after = std::ranges::upper_bound(sorted, rva, {}, [](const Stretch& each) { return each.code.rva; });
  return after != sorted.begin() && (after - 1)->code.contains(rva) ? &*(after - 1) : nullptr;
}

std::vector<const Stretch*> CodeMap::all(Diagnostics& diagnostics) {
  std::vector<const Stretch*> found;
  for (uint32_t index = 0; index < stretches_.size() && !diagnostics.is_full(); ++index) {
    diagnostics.attempt([&] {
      if (const Stretch* stretch = of_function(index, diagnostics); found.empty() || found.back() != stretch) {
        found.push_back(stretch);
      }
    });
  }
  for (const Stretch& thunk : thunks(diagnostics)) {
    found.push_back(&thunk);
  }
  std::ranges::stable_sort(found, {}, [](const Stretch* each) { return each->code.rva; });
  return found;
}

} // namespace r2rscope

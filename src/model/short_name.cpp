#include "model/short_name.h"

#include "model/name_printer.h"

#include <algorithm>

namespace r2rscope {
namespace {

class NameShortener {
public:
  explicit NameShortener(const Name& name) : name_(name), steps_(name.steps()) {
    for (const NamePart& part : name.parts) {
      if (part.role == NameRole::label) {
        omitted_.push_back(part.span);
      } else if (part.role == NameRole::type || part.role == NameRole::result) {
        omit_qualifier(part);
      }
    }
    std::ranges::sort(omitted_, {}, &TextSpan::offset);
  }

  ShortName of_member() const {
    if (steps_.empty()) {
      return {.member = name_.str()};
    }
    ShortName shown = of_path(steps_, end_of(name_.find(NameRole::path)->span), end_of(name_.owner));
    if (const NamePart* parameters = name_.find(NameRole::parameters)) {
      shown.tail += between(parameters->span.offset, end_of(parameters->span));
    }
    if (const NamePart* result = name_.find(NameRole::result); result != nullptr && is_conversion(shown.member)) {
      shown.tail += " to " + between(result->span.offset, end_of(result->span));
    }
    if (const NamePart* last = steps_.back(); last->span.offset > name_.member.offset && steps_.size() > 1) {
      shown.tail += " of " + between(steps_[steps_.size() - 2]->span.offset, last->span.offset - 1);
    }
    for (const NamePart* variant : name_.top().all(NameRole::variant)) {
      shown.variant += concat(shown.variant.empty() ? "" : " ", name_.view(variant));
    }
    return shown;
  }

  ShortName of_type(size_t size) const {
    const size_t end = name_.owner.offset + std::min<size_t>(size, name_.owner.size);
    const auto past = std::ranges::find_if(steps_, [&](const NamePart* step) { return step->span.offset >= end; });
    if (past == steps_.begin()) {
      return {};
    }
    const std::span<const NamePart* const> path(steps_.begin(), past);
    return of_path(path, end, std::max<size_t>(path.back()->span.offset, 1) - 1);
  }

private:
  /// A type keeps its last step, and all from its first generic one.
  void omit_qualifier(const NamePart& type) {
    const NamePart* first = nullptr;
    const NamePart* kept = nullptr;
    for (const NamePart& part : NameParts::in(&type)) {
      if (part.role == NameRole::step && (kept == nullptr || kept->extent == 1)) {
        first = first != nullptr ? first : &part;
        kept = &part;
      }
    }
    if (first != kept) {
      omitted_.push_back(span_between(first->span.offset, kept->span.offset));
    }
  }

  ShortName of_path(std::span<const NamePart* const> path, size_t end, size_t owner_end) const {
    const size_t owner_start = name_.name_space.size > 0 ? end_of(name_.name_space) + 1 : name_.owner.offset;
    ShortName shown{.owner = between(owner_start, owner_end),
                    .member = std::string(name_.view(path.back())),
                    .tail = between(end_of(path.back()->span), end)};
    for (const NamePart* step : path) {
      const bool is_in_owner = step->span.offset >= owner_start && step->span.offset < owner_end;
      if (is_in_owner) {
        shown.type = name_.view(step);
      }
      for (const NamePart& part : NameParts::in(is_in_owner || step == path.back() ? step : nullptr)) {
        if (part.role == NameRole::type) {
          shown.arguments += (shown.arguments.empty() ? "" : ", ") + between(part.span.offset, end_of(part.span));
        }
      }
    }
    return shown;
  }

  std::string between(size_t start, size_t end) const {
    std::string text;
    auto omitted = std::ranges::lower_bound(omitted_, start, {}, &TextSpan::offset);
    for (; omitted != omitted_.end() && end_of(*omitted) <= end; ++omitted) {
      if (omitted->offset >= start) {
        text += name_.view(span_between(start, omitted->offset));
        start = end_of(*omitted);
      }
    }
    return start < end ? text.append(name_.view(span_between(start, end))) : text;
  }

  const Name& name_;
  std::vector<const NamePart*> steps_;
  /// In order.
  std::vector<TextSpan> omitted_;
};

} // namespace

ShortName shorten(const Name& name) { return NameShortener(name).of_member(); }

ShortName shorten_type(const Name& name, size_t size) { return NameShortener(name).of_type(size); }

} // namespace r2rscope

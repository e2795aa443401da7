#include "model/notations.h"

#include "model/name_printer.h"
#include "model/name_reader.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <utility>

namespace r2rscope {
namespace {

/// What IL and the JIT call the types that C# has keywords for.
constexpr auto other_keywords = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"int8", "sbyte"},
    {"uint8", "byte"},
    {"unsigned int8", "byte"},
    {"ubyte", "byte"},
    {"int16", "short"},
    {"uint16", "ushort"},
    {"unsigned int16", "ushort"},
    {"int32", "int"},
    {"uint32", "uint"},
    {"unsigned int32", "uint"},
    {"int64", "long"},
    {"uint64", "ulong"},
    {"unsigned int64", "ulong"},
    {"native int", "nint"},
    {"native uint", "nuint"},
    {"native unsigned int", "nuint"},
    {"float32", "float"},
    {"float64", "double"},
    {"wchar", "char"},
    {"dynamic", "object"},
});

class Respeller {
public:
  Respeller(Name& ours, const Name& name) : ours_(ours), out_(ours.text), name_(name) {}

  void method() {
    if (const NamePart* result = name_.find(NameRole::result);
        result != nullptr && is_conversion(name_.view(name_.member))) {
      part(NameRole::result, [&] { type(*result); });
      out_ << ' ';
    }
    part(NameRole::path, [&] { path(); });
    if (const NamePart* parameters = name_.find(NameRole::parameters)) {
      part(NameRole::parameters, [&] {
        out_ << '(';
        list(NameParts::in(parameters).all(NameRole::type));
        out_ << ')';
      });
    }
  }

private:
  using Parts = std::span<const NamePart* const>;

  template <class Print> void part(NameRole role, const Print& print) {
    const size_t index = ours_.add(role, out_.since(out_.size()));
    print();
    ours_.close(index, out_.size());
  }

  /// Returns the index of the part.
  size_t word(NameRole role, std::string_view text) {
    const size_t start = out_.size();
    ours_.ordinals.find_in(text, start);
    return ours_.add(role, (out_ << text).since(start));
  }

  void path() {
    const std::vector<const NamePart*> steps = name_.steps();
    const auto first_of_member =
        std::ranges::find(steps, name_.member.offset, [](const NamePart* step) { return step->span.offset; });
    const size_t start = out_.size();
    dotted({steps.begin(), first_of_member});
    ours_.owner = out_.since(start);
    const size_t member = (out_ << '.').size();
    ours_.ordinals.find_in(name_.view(name_.member), member);
    ours_.member = (out_ << name_.view(name_.member)).since(member);
    arguments(read_member_steps(ours_), NameParts::in(steps.back()).all(NameRole::type));
  }

  void list(Parts types) {
    Separator comma;
    for (const NamePart* each : types) {
      out_ << comma;
      part(NameRole::type, [&] { type(*each); });
    }
  }

  void arguments(size_t step, Parts types) {
    if (!types.empty()) {
      out_ << '<';
      list(types);
      out_ << '>';
    }
    ours_.nest_under(step);
  }

  /// The JIT gives all the arguments after the last step, and we give each step its share.
  void dotted(Parts steps) {
    const std::vector<const NamePart*> all = NameParts::in(steps.empty() ? nullptr : steps.back()).all(NameRole::type);
    Parts rest = all;
    Separator dot(".");
    for (const NamePart* step : steps) {
      const std::string_view arity = name_.view(NameParts::in(step).find(NameRole::arity));
      const size_t share = step == steps.back() ? rest.size() : std::min(number_after_marks(arity), rest.size());
      out_ << dot;
      const size_t index = word(NameRole::step, name_.view(step));
      if (share == 0 && !arity.empty()) {
        word(NameRole::arity, arity);
      }
      arguments(index, rest.first(share));
      rest = rest.subspan(share);
    }
  }

  /// As `unknown_reference` and `unknown_pointer` have it.
  void unknown_referent(bool is_reference) {
    if (is_reference) {
      word(NameRole::passing, "ref");
      out_ << ' ';
    }
    word(NameRole::step, "");
    word(NameRole::suffix, "?");
    if (!is_reference) {
      word(NameRole::suffix, "*");
    }
  }

  void type(const NamePart& type) {
    const std::vector<const NamePart*> steps = NameParts::in(&type).all(NameRole::step);
    const std::string_view last = name_.view(steps.back());
    const NamePart* argument = NameParts::in(steps.back()).find(NameRole::type);
    if (const std::string_view keyword = keyword_of(name_, steps); !keyword.empty()) {
      word(NameRole::step, keyword);
    } else if (steps.size() == 1 && (last == "byref" || last == "ptr")) {
      unknown_referent(last == "byref");
    } else if (steps.size() == 2 && name_.view(steps.front()) == "System" && last == "Nullable" &&
               argument != nullptr) {
      this->type(*argument);
      word(NameRole::suffix, "?");
    } else {
      dotted(steps);
    }
    // C# writes the outermost array's brackets first.
    std::vector<const NamePart*> suffixes = NameParts::in(&type).all(NameRole::suffix);
    std::reverse(std::ranges::find_if(suffixes, [&](const NamePart* each) { return name_.view(each) != "*"; }),
                 suffixes.end());
    for (const NamePart* suffix : suffixes) {
      word(NameRole::suffix, name_.view(suffix));
    }
  }

  Name& ours_;
  Text& out_;
  const Name& name_;
};

} // namespace

bool is_in_jit_notation(const Name& name) {
  return name.owner.size > 0 && name.view(span_between(end_of(name.owner), name.member.offset)) == ":";
}

std::string_view keyword_of(const Name& name, const std::vector<const NamePart*>& steps) {
  if (steps.empty() || steps.size() > 2 || (steps.size() == 2 && name.view(steps.front()) != "System")) {
    return {};
  }
  const std::string_view word = name.view(steps.back());
  const auto* other = std::ranges::find(other_keywords, word, [](const auto& each) { return each.first; });
  if (other != other_keywords.end()) {
    return other->second;
  }
  return is_keyword(word) ? word : keyword_for(word);
}

size_t number_after_marks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("`!"), text.size()));
  size_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

Name respelled(Name name) {
  if (!is_in_jit_notation(name)) {
    return name;
  }
  Name ours;
  Respeller(ours, name).method();
  return ours;
}

std::string without_referents(const Name& whole) {
  const NamePart* result = whole.find(NameRole::result);
  size_t printed = result != nullptr ? result->span.offset : whole.owner.offset;
  Text out;
  for (const NamePart& parameter : NameParts::in(whole.find(NameRole::parameters))) {
    const bool is_reference = NameParts::in(&parameter).find(NameRole::passing) != nullptr;
    if (parameter.span.offset >= printed && (is_reference || whole.view(&parameter).ends_with('*'))) {
      out << whole.view(span_between(printed, parameter.span.offset))
          << (is_reference ? unknown_reference : unknown_pointer);
      printed = end_of(parameter.span);
    }
  }
  return (out << whole.view().substr(printed)).str();
}

} // namespace r2rscope

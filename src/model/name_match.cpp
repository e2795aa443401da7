#include "model/name_match.h"

#include "base/limits.h"
#include "model/notations.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

namespace r2rscope {
namespace {

using PartList = std::vector<const NamePart*>;

constexpr Fit fit_if(bool holds, Fit fit = Fit::full) { return holds ? fit : Fit::none; }

PartList types_in(const NamePart* parent) { return NameParts::in(parent).all(NameRole::type); }

/// A type, without what notations disagree on.
struct PlainType {
  /// Without the label.
  std::string_view text;
  std::string_view label;
  std::string_view passing;
  /// None for ``Nullable`1``, which does not say of what.
  PartList steps;
  std::string_view keyword;
  /// The word of its only step, or nothing.
  std::string_view word;
  /// Sorted, since notations differ in the order of an array's arrays: `*`, `?`, or `[` and a comma for each rank more.
  std::vector<std::string> suffixes;

  PlainType(const Name& name, const NamePart& type) {
    const NameParts parts = NameParts::in(&type);
    label = name.view(parts.find(NameRole::label));
    text = name.view(&type).substr(0, type.span.size - label.size());
    passing = name.view(parts.find(NameRole::passing));
    read(name, type);
    if (!steps.empty() && steps.back()->extent > 1 && name.view(steps.back()) == "Nullable") {
      suffixes.emplace_back("?");
      const NamePart* value = NameParts::in(steps.back()).find(NameRole::type);
      steps.clear();
      if (value != nullptr) {
        read(name, *value);
      }
    }
    std::ranges::sort(suffixes);
    keyword = keyword_of(name, steps);
    word = steps.size() == 1 ? name.view(steps.front()) : "";
  }

  void read(const Name& name, const NamePart& type) {
    steps = NameParts::in(&type).all(NameRole::step);
    for (const NamePart* suffix : NameParts::in(&type).all(NameRole::suffix)) {
      const std::string_view written = name.view(suffix);
      suffixes.push_back(written.front() + std::string(static_cast<size_t>(std::ranges::count(written, ',')), ','));
    }
  }

  bool is_array() const { return !suffixes.empty() && suffixes.back().starts_with('['); }
  bool is_pointer() const { return !is_array() && (text.ends_with('*') || word.starts_with("delegate*")); }
  bool is_known_reference() const { return is_array() || keyword == "string" || keyword == "object"; }
  bool is_integer() const {
    constexpr auto integers = std::to_array<std::string_view>(
        {"sbyte", "byte", "short", "ushort", "int", "uint", "long", "ulong", "nint", "nuint"});
    return suffixes.empty() && std::ranges::count(integers, keyword) > 0;
  }
};

/// The generic arguments of a run of steps.
struct StepArguments {
  PartList all;
  /// For each step, how many it and those before it have.
  std::vector<size_t> ends;

  explicit StepArguments(const PartList& steps) {
    for (const NamePart* step : steps) {
      std::ranges::copy(types_in(step), std::back_inserter(all));
      ends.push_back(all.size());
    }
  }

  std::span<const NamePart* const> through(size_t step) const { return std::span(all).first(ends[step]); }
  std::span<const NamePart* const> of(size_t step) const {
    return through(step).subspan(step > 0 ? ends[step - 1] : 0);
  }
};

class NameMatcher {
public:
  NameMatcher(const Name& written, const Name& found, const SameText& same, bool is_from_jit)
      : written_(written), found_(found), same_(same), path_(found.steps()), path_arguments_(path_),
        is_from_jit_(is_from_jit) {}

  Fit variants() const {
    const PartList found = found_.top().all(NameRole::variant);
    return fit_if(std::ranges::all_of(written_.top().all(NameRole::variant), [&](const NamePart* variant) {
      return std::ranges::any_of(found,
                                 [&](const NamePart* each) { return found_.view(each) == written_.view(variant); });
    }));
  }

  /// A wildcard can stand for any number of steps, so each that has arguments looks for its own counterpart.
  Fit generic_arguments() const {
    Fit worst = Fit::full;
    size_t searches = 0;
    for (const NamePart* step : written_.steps()) {
      if (step->extent > 1) {
        worst = std::min(worst, ++searches <= limits::generic_steps ? best_counterpart(*step) : Fit::none);
      }
    }
    return worst;
  }

  Fit result() const {
    const NamePart* written = written_.find(NameRole::result);
    const NamePart* found = found_.find(NameRole::result);
    return written != nullptr && found != nullptr ? type(*written, *found) : Fit::full;
  }

  Fit parameters() const {
    const NamePart* written = written_.find(NameRole::parameters);
    if (written == nullptr) {
      return Fit::full;
    }
    return list(types_in(written), types_in(found_.find(NameRole::parameters)), !written_.view(written).ends_with(')'));
  }

private:
  Fit best_counterpart(const NamePart& step) const {
    const std::string_view word = written_.view(&step);
    const std::string_view ending = word.substr(std::min(word.rfind('*'), word.size()));
    const PartList given = types_in(&step);
    Fit best = Fit::none;
    size_t tries = 0;
    for (size_t index = 0; index < path_.size() && tries < limits::generic_steps; ++index) {
      const std::string_view found = found_.view(path_[index]);
      if (same_(word, found) || (ending.size() > 1 && same_(ending, found))) {
        best = std::max(best, arguments(step, given, path_arguments_, index));
        ++tries;
      }
    }
    return best;
  }

  Fit arguments(const NamePart& step, const PartList& given, const StepArguments& found, size_t index) const {
    if (given.empty()) {
      const NamePart* arity = NameParts::in(&step).find(NameRole::arity);
      return arity == nullptr || number_after_marks(written_.view(arity)) == found.of(index).size() ? Fit::full
                                                                                                    : Fit::lossy;
    }
    // The runtime gives a nested type the arguments of those that hold it too.
    return list(given, given.size() > found.of(index).size() ? found.through(index) : found.of(index), false);
  }

  /// A wildcard at the end stands for any number of types.
  Fit list(const PartList& written, std::span<const NamePart* const> found, bool is_open) const {
    const bool ends_with_wildcard = !written.empty() && written_.view(written.back()) == "*";
    const size_t count = written.size() - (ends_with_wildcard ? 1 : 0);
    Fit worst = fit_if(is_open || ends_with_wildcard ? found.size() >= count : found.size() == count);
    for (size_t index = 0; index < count && worst != Fit::none; ++index) {
      worst = std::min(worst, type(*written[index], *found[index]));
    }
    return worst;
  }

  Fit type(const NamePart& written_part, const NamePart& found_part) const {
    const PlainType written(written_, written_part);
    const PlainType found(found_, found_part);
    if (written.text == "*" || stands_for_any(written, found)) {
      return Fit::full;
    }
    const bool has_other_label = !written.label.empty() && !found.label.empty() && !same_(written.label, found.label);
    const Fit as_written = std::min({passing(written.passing, found.passing), suffixes(written, found),
                                     named(written, found), has_other_label ? Fit::lossy : Fit::full});
    return as_written != Fit::none ? as_written : fit_if(may_stand_for(written, found), Fit::lossy);
  }

  /// The JIT does not say what a reference or a pointer leads to.
  static bool stands_for_any(const PlainType& written, const PlainType& found) {
    if (written.text == "byref" || written.text == unknown_reference) {
      return !found.passing.empty();
    }
    return (written.text == "ptr" || written.text == unknown_pointer) && found.passing.empty() && found.is_pointer();
  }

  bool may_stand_for(const PlainType& written, const PlainType& found) const {
    if (written.text.find('*') != std::string_view::npos) {
      return same_(written.text, found.text) || same_(concat("*.", written.text), found.text);
    }
    if (written.passing.empty() != found.passing.empty()) {
      return false;
    }
    if (found.keyword == "__Canon") {
      return written.is_known_reference() && (found.suffixes.empty() || written.is_array());
    }
    // The JIT gives an enum as its integer. Before .NET 10 it did so with a pointer, a character and a truth value too.
    const bool is_small = found.keyword == "char" || found.keyword == "bool" || found.keyword == "sbyte";
    const bool is_native = found.is_pointer() || found.keyword == "nint" || found.keyword == "nuint";
    const bool is_wide = written.keyword.ends_with("long") || written.keyword.ends_with("int");
    const bool may_be_enum = found.keyword.empty() && found.suffixes.empty();
    return is_from_jit_ && written.is_integer() && !found.is_array() &&
           (may_be_enum || (is_wide ? is_native : is_small));
  }

  static Fit passing(std::string_view written, std::string_view found) {
    if (written.empty() || found.empty()) {
      return fit_if(written == found);
    }
    const bool says_how = written == "ref" || written == "in" || written == "out";
    return !says_how || written == found ? Fit::full : Fit::lossy;
  }

  /// C# also puts `?` after a class, which the signature does not record.
  static Fit suffixes(const PlainType& written, const PlainType& found) {
    std::vector<std::string> required = written.suffixes;
    std::erase(required, "?");
    return written.suffixes == found.suffixes
               ? Fit::full
               : fit_if(required == found.suffixes && !written.steps.empty(), Fit::lossy);
  }

  Fit named(const PlainType& written, const PlainType& found) const {
    if (written.word.starts_with('!') || written.word.starts_with('`')) {
      return fit_if(written.word == found.word ||
                    (!found.word.empty() && generic_parameter(written.word) == found.word));
    }
    if (!written.keyword.empty() && !found.keyword.empty()) {
      return fit_if(written.keyword == found.keyword || (written.word == "ubyte" && found.keyword == "bool"));
    }
    if (written.steps.size() > found.steps.size()) {
      return Fit::none;
    }
    const StepArguments found_arguments(found.steps);
    size_t index = found.steps.size() - written.steps.size();
    Fit worst = Fit::full;
    for (const NamePart* step : written.steps) {
      if (!same_(type_word(written_.view(step)), found_.view(found.steps[index]))) {
        return Fit::none;
      }
      worst = std::min(worst, arguments(*step, types_in(step), found_arguments, index++));
    }
    return worst;
  }

  /// C# has syntax of its own for these.
  static std::string_view type_word(std::string_view word) {
    if (word.empty()) {
      return "ValueTuple";
    }
    return word == "decimal" ? "Decimal" : word;
  }

  /// IL and documentation ids number generic parameters, with one mark for a type's and two for a method's.
  std::string_view generic_parameter(std::string_view numbered) const {
    if (path_.empty()) {
      return {};
    }
    const bool is_of_method = numbered.starts_with("!!") || numbered.starts_with("``");
    const auto candidates = is_of_method ? path_arguments_.of(path_.size() - 1) : std::span(path_arguments_.all);
    const size_t number = number_after_marks(numbered);
    return number < candidates.size() ? found_.view(candidates[number]) : "";
  }

  const Name& written_;
  const Name& found_;
  const SameText& same_;
  PartList path_;
  StepArguments path_arguments_;
  bool is_from_jit_;
};

} // namespace

Fit fit_of(const Name& written, const Name& method, const Name& definition, const SameText& same) {
  const NameMatcher instance(written, method, same, is_in_jit_notation(written));
  const NameMatcher generic(written, definition, same, is_in_jit_notation(written));
  // A perf map has an instance's path and the definition's parameters.
  return std::min({instance.variants(), std::max(instance.generic_arguments(), generic.generic_arguments()),
                   std::max(instance.result(), generic.result()),
                   std::max(instance.parameters(), generic.parameters())});
}

bool may_be_jit_name_for(const Name& respelled, const Name& method) {
  const SameText same = std::equal_to<>();
  const NameMatcher matcher(respelled, method, same, true);
  return respelled.find(NameRole::path) != nullptr && respelled.plain_path() == method.plain_path() &&
         std::min({matcher.generic_arguments(), matcher.result(), matcher.parameters()}) != Fit::none;
}

} // namespace r2rscope

#include "model/name_reader.h"

#include "base/escape.h"
#include "base/limits.h"

#include <algorithm>
#include <array>
#include <optional>

namespace r2rscope {
namespace {

/// They say nothing about which method or type is meant.
constexpr auto idle_words = std::to_array<std::string_view>(
    {"abstract",  "async",    "cil",      "class",         "default",  "extern", "final",       "hidebysig",
     "instance",  "internal", "new",      "newslot",       "override", "params", "partial",     "private",
     "protected", "public",   "readonly", "rtspecialname", "scoped",   "sealed", "specialname", "static",
     "this",      "unsafe",   "value",    "valuetype",     "virtual"});
constexpr auto passing_words = std::to_array<std::string_view>({"ref", "in", "out"});
constexpr auto variant_words = std::to_array<std::string_view>({"[async]", "[unbox]", "[inst]", "[resume]"});
/// The names of types that have a space in them, the longest first.
constexpr auto spaced_words = std::to_array<std::string_view>({"native unsigned int", "native uint", "native int",
                                                               "unsigned int8", "unsigned int16", "unsigned int32",
                                                               "unsigned int64", "delegate* unmanaged", "delegate*"});

bool is_one_of(char character, std::string_view set) { return set.find(character) != std::string_view::npos; }
bool is_name_digit(char character) { return character >= '0' && character <= '9'; }
/// The end of the text reads as a NUL, which escaped text has none of.
bool is_in_word(char character) { return character != '\0' && !is_one_of(character, " .,:+/()[]{}<>&*?`~;"); }

/// Every loop takes at least one character, and nothing is read more than twice.
class NameReader {
public:
  NameReader(Name& name, size_t start) : name_(name), text_(name.view()), at_(start) {}

  void signature() {
    const std::optional<size_t> path = head();
    if (path) {
      name_.parts[*path].role = NameRole::path;
    }
    if (peek() == '(') {
      const size_t parameters = name_.add(NameRole::parameters, since(at_));
      list(')');
      name_.close(parameters, at_);
      trailing_result();
    }
  }

  /// Returns the index of the last.
  size_t steps() {
    size_t last = step();
    while (is_one_of(peek(), depth_ == 0 ? ".+/:" : ".+/")) {
      const bool is_colon = peek() == ':';
      at_ += rest().starts_with("::") ? 2U : 1U;
      after_colon_ = is_colon ? at_ : after_colon_;
      last = step();
    }
    return last;
  }

  bool is_at_end() const { return at_ == text_.size(); }
  /// Where the member starts, if the notation sets it apart; else 0.
  size_t after_colon() const { return after_colon_; }

private:
  char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  std::string_view rest() const { return text_.substr(at_); }
  TextSpan since(size_t start) const { return span_between(start, at_); }
  void skip_spaces() { at_ = std::min(text_.find_first_not_of(' ', at_), text_.size()); }
  void skip_past(char character) { at_ = std::min(text_.find(character, at_), text_.size() - 1) + 1; }

  /// The one of these that comes next and is followed by a space and more; else empty.
  template <size_t Count> std::string_view leading(const std::array<std::string_view, Count>& words) const {
    const auto found = std::ranges::find_if(words, [&](std::string_view word) {
      return rest().starts_with(word) && peek(word.size()) == ' ' && peek(word.size() + 1) != '\0';
    });
    return found != words.end() ? *found : "";
  }

  void take(NameRole role, size_t size) {
    name_.add(role, span_between(at_, at_ + size));
    at_ += size;
  }

  /// Past the bracket that closes the one here.
  void skip_group() {
    size_t open = 0;
    for (; !is_at_end(); ++at_) {
      open += is_one_of(peek(), "<[({") ? 1U : 0U;
      if (is_one_of(peek(), ">])}") && --open == 0) {
        ++at_;
        return;
      }
    }
  }

  /// All before the parameters. The last term is the path, and the one before it the result.
  std::optional<size_t> head() {
    std::optional<size_t> last;
    std::optional<size_t> result;
    for (skip_spaces(); !is_at_end() && (!last || peek() != '('); skip_spaces()) {
      const size_t start = at_;
      if (const std::string_view variant = leading(variant_words); !variant.empty()) {
        take(NameRole::variant, variant.size());
      } else if (const std::string_view idle = leading(idle_words); !idle.empty()) {
        at_ += idle.size();
      } else if (peek() == '[') {
        skip_group();
        name_.add(NameRole::assembly, since(start));
      } else if (!skip_custom_modifier()) {
        if (result) {
          name_.parts[*result].role = NameRole::other;
        }
        result = last;
        after_colon_ = 0;
        last = name_.add(NameRole::result, since(at_));
        type();
        at_ = std::max(at_, start + 1);
        name_.close(*last, at_);
      }
    }
    return last;
  }

  /// `:int:this` from the JIT, ` : int` from ILSpy, or `~System.Int32` in a documentation id.
  void trailing_result() {
    skip_spaces();
    if (!is_one_of(peek(), ":~") || rest().starts_with(":this")) {
      return;
    }
    ++at_;
    skip_spaces();
    const size_t result = name_.add(NameRole::result, since(at_));
    ++depth_;
    type();
    name_.close(result, at_);
  }

  bool skip_custom_modifier() {
    constexpr auto starts =
        std::to_array<std::string_view>({"modreq(", "modopt(", "required_modifier ", "optional_modifier "});
    const auto* found = std::ranges::find_if(starts, [&](std::string_view each) { return rest().starts_with(each); });
    if (found == starts.end()) {
      return false;
    }
    at_ += found->size();
    skip_past(found->ends_with('(') ? ')' : ' ');
    return true;
  }

  void type() {
    for (;; skip_spaces()) {
      if (const std::string_view passing = leading(passing_words); !passing.empty()) {
        take(NameRole::passing, passing.size());
      } else if (const std::string_view idle = leading(idle_words); !idle.empty()) {
        at_ += idle.size();
      } else if (peek() == '[') {
        skip_group(); // An assembly or an attribute.
      } else if (!skip_custom_modifier()) {
        break;
      }
    }
    steps();
    while (suffix()) {
    }
  }

  bool is_at_array() const { return peek() == '[' && (is_one_of(peek(1), "],*.") || is_name_digit(peek(1))); }

  bool suffix() {
    const size_t start = at_;
    if (is_at_array()) {
      skip_past(']');
      name_.add(NameRole::suffix, since(start));
    } else if (peek() == '*' || peek() == '?') {
      take(NameRole::suffix, 1);
    } else if (peek() == '&' || peek() == '@') {
      take(NameRole::passing, 1);
    } else if (constexpr std::string_view by_ref = " ByRef"; rest().starts_with(by_ref)) {
      take(NameRole::passing, by_ref.size());
    }
    return at_ > start;
  }

  size_t step() {
    const size_t start = at_;
    if (peek() == '(' && (at_ == 0 || !is_one_of(text_[at_ - 1], ".+/:"))) {
      const size_t tuple = name_.add(NameRole::step, since(start));
      list(')');
      name_.nest_under(tuple);
      return tuple;
    }
    word();
    const size_t step = name_.add(NameRole::step, since(start));
    if (peek() == '`') {
      take(NameRole::arity, std::min(rest().find_first_not_of("`0123456789"), rest().size()));
    }
    if (peek() == '<') {
      list('>');
    } else if (peek() == '{') {
      list('}');
    } else if (peek() == '[' && !is_at_array()) {
      list(']');
    }
    name_.nest_under(step);
    return step;
  }

  void word() {
    for (const std::string_view spaced : spaced_words) {
      if (rest().starts_with(spaced) && !is_in_word(peek(spaced.size()))) {
        at_ += spaced.size();
        return;
      }
    }
    const size_t start = at_;
    if (peek() == '<') {
      skip_group(); // As in `<Main>b__0`.
    } else {
      at_ = std::min(text_.find_first_not_of(peek() == '`' ? '`' : '.', at_), text_.size()); // As in `.ctor`.
    }
    for (size_t size = 0; (size = size_in_word(at_ == start)) > 0;) {
      at_ += size;
    }
  }

  /// How many of the next characters go on with a word.
  size_t size_in_word(bool is_first) const {
    if (peek() == '<') {
      // Generic arguments end a word, but the brackets of `CS$<>8__locals` do not.
      const size_t next = rest().find_first_of("<>", 1);
      return next != std::string_view::npos && peek(next) == '>' && is_in_word(peek(next + 1)) && peek(next + 1) != '@'
                 ? next + 1
                 : 0;
    }
    if (peek() == '*') {
      // A wildcard, unless it ends a type. A term of the head is a type only if another follows.
      const bool ends_type =
          depth_ > 0 ? !is_in_word(peek(1)) && peek(1) != '.' && peek(1) != '<' : peek(1) == ' ' && peek(2) != '(';
      return is_first || !ends_type ? 1 : 0;
    }
    const bool is_by_ref = peek() == '@' && is_one_of(peek(1), ",)");
    return is_in_word(peek()) && !is_by_ref ? 1 : 0;
  }

  /// Types between the bracket here and `close`.
  void list(char close) {
    if (depth_ >= limits::signature_depth) {
      skip_group();
      return;
    }
    ++depth_;
    const bool is_qualified = rest().starts_with("[[");
    ++at_;
    for (skip_spaces(); !is_at_end() && peek() != close; skip_spaces()) {
      if (peek() == ',') {
        ++at_;
      } else if (is_qualified && peek() == '[') {
        ++at_;
        item(']');
        skip_past(']'); // Its assembly.
      } else {
        item(close);
      }
    }
    at_ += is_at_end() ? 0U : 1U;
    --depth_;
  }

  void item(char close) {
    const size_t item = name_.add(NameRole::type, since(at_));
    type();
    size_t end = at_;
    if (peek() == ' ' && is_in_word(peek(1))) {
      for (++at_; is_in_word(peek());) {
        ++at_;
      }
      name_.add(NameRole::label, since(end));
      end = at_;
    }
    name_.close(item, end);
    // Such as a default value.
    while (!is_at_end() && peek() != ',' && peek() != close) {
      if (is_one_of(peek(), "<[({")) {
        skip_group();
      } else {
        ++at_;
      }
    }
  }

  Name& name_;
  std::string_view text_;
  size_t at_;
  size_t after_colon_ = 0;
  /// Lists that are open.
  unsigned depth_ = 0;
};

/// Few notations tell a namespace from a type that holds another. A step is known to be a type if it is generic, or
/// holds what a compiler named.
TextSpan likely_namespace(const Name& name, const std::vector<const NamePart*>& steps) {
  size_t type = 0;
  while (type + 1 < steps.size() && steps[type + 1]->span.offset < name.member.offset && steps[type]->extent == 1 &&
         name.view()[end_of(steps[type]->span)] == '.' && !name.view(steps[type + 1]).starts_with('<')) {
    ++type;
  }
  return span_between(name.owner.offset, type > 0 ? end_of(steps[type - 1]->span) : name.owner.offset);
}

} // namespace

void parse_name(std::string_view text, Name& name) {
  name.clear();
  name.text << Escaped{text};
  NameReader reader(name, 0);
  reader.signature();
  for (const NamePart& part : name.parts) {
    if (part.role == NameRole::step) {
      name.ordinals.find_in(name.view(part.span), part.span.offset);
    }
  }
  const std::vector<const NamePart*> steps = name.steps();
  if (steps.empty()) {
    return;
  }
  const size_t first = steps.front()->span.offset;
  const size_t start = reader.after_colon() > 0 ? reader.after_colon() : steps.back()->span.offset;
  name.member = span_between(start, end_of(steps.back()->span));
  const size_t separator = name.view().substr(0, start).ends_with("::") ? 2 : 1;
  name.owner = span_between(first, start >= first + separator ? start - separator : first);
  name.name_space = likely_namespace(name, steps);
}

size_t read_member_steps(Name& name) {
  const size_t known = name.parts.size();
  NameReader reader(name, name.member.offset);
  const size_t last = reader.steps();
  if (reader.is_at_end() && last + 1 == name.parts.size()) {
    return last;
  }
  // A name can hold anything.
  name.parts.resize(known);
  return name.add(NameRole::step, name.member);
}

} // namespace r2rscope

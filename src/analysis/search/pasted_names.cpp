#include "analysis/search/pasted_names.h"

#include "base/escape.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

namespace r2rscope {
namespace {

struct Rewrite {
  const char* expression;
  const char* replacement = "";
};

/// In the order that they can come in a line. Whatever follows the parameters needs no rule.
constexpr auto surroundings = std::to_array<Rewrite>({
    {R"(^["'`](.*)["'`]$)", R"(\1)"},
    // Comments, the arrow of a debugger, and the columns of `perf report`.
    {R"(^(?:;|//|>|.*\[\.\]) ?)"},
    // The addresses of SOS and of a perf map, and what SOS says of a frame or of a method's code.
    {R"(^(?:0x)?[[:xdigit:]`]{8,} (?:(?:0x)?[[:xdigit:]`]+ )?(?:(?:Pre)?JIT |NONE |\[\w+: \w+\] )?)"},
    {R"(^(?:Assembly listing for method|\d+: JIT compiled|at|call|callvirt|newobj|Method Name:|Benchmark:) )"},
    // The module, from Visual Studio, WinDbg or a trace.
    {R"(^[^ !<(\[]+!)"},
    // An offset, BenchmarkDotNet's job, and the initializer of a constructor.
    {R"( ?\+ ?0x[[:xdigit:]]+$)"},
    {R"(^([^ (]+): .*$)", R"(\1)"},
    {R"(\) ?: ?(?:base|this) ?\(.*$)", ")"},
    // A declaration that has no result is a constructor's.
    {R"(^(?:(?:public|protected|internal|private) )+([^ (]+) ?\()", R"(\1..ctor()"},
    {R"(^static ([^ .(]+) ?\(\).*$)", R"(\1..cctor)"},
    // IL quotes what a compiler named.
    {R"('([^' ]+)')", R"(\1)"},
});

/// Each is tried alone.
constexpr auto other_names = std::to_array<Rewrite>({
    // Documentation ids.
    {R"(^[MTN]:)"},
    {R"(^P:([^(]*\.)([^.(]+).*$)", R"(\1*et_\2)"},
    // Visual Studio's accessors, lambdas and local functions.
    {R"(\bthis\[.*\]\.(get|set)\b.*$)", R"(\1_Item)"},
    {R"(([^ .]+)\.(get|set|add|remove)\b.*$)", R"(\2_\1)"},
    {R"(([^ .]+)\.AnonymousMethod__)", R"(*<\1>b__)"},
    {R"(([^ .]+)\.__([^ .|]+\|))", R"(*<\1>g__\2*)"},
    // Declarations in C#.
    {R"(^[^(]*?([^ .(]+) ?(?:\{|=>).*$)", R"(*et_\1)"},
    {R"(^[^(]* this ?\[.*$)", "*et_Item"},
    {R"(implicit operator ([^(]+))", R"(\1 op_Implicit)"},
    {R"(explicit operator ([^(]+))", R"(\1 op_Explicit)"},
    {R"(~([^ .(]+)\()", R"(\1.Finalize()"},
    {R"(^(?:.* )?(?:class|struct|interface|record) ([^ (:]+).*$)", R"(\1)"},
    // A constructor goes by the name of its type.
    {R"(^([^(]*[^ .(]) ?\()", R"(\1..ctor()"},
});

/// A symbol that is both unary and binary is here twice.
constexpr auto operator_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"+", "Addition"},
    {"-", "Subtraction"},
    {"*", "Multiply"},
    {"/", "Division"},
    {"%", "Modulus"},
    {"&", "BitwiseAnd"},
    {"|", "BitwiseOr"},
    {"^", "ExclusiveOr"},
    {"<<", "LeftShift"},
    {">>", "RightShift"},
    {">>>", "UnsignedRightShift"},
    {"==", "Equality"},
    {"!=", "Inequality"},
    {"<", "LessThan"},
    {">", "GreaterThan"},
    {"<=", "LessThanOrEqual"},
    {">=", "GreaterThanOrEqual"},
    {"+", "UnaryPlus"},
    {"-", "UnaryNegation"},
    {"!", "LogicalNot"},
    {"~", "OnesComplement"},
    {"++", "Increment"},
    {"--", "Decrement"},
    {"true", "True"},
    {"false", "False"},
});

void add_operator_readings(const std::string& name, std::vector<std::string>& readings) {
  std::string before;
  std::string checked;
  std::string symbol;
  std::string after;
  if (!RE2::FullMatch(name, R"((.*?)\boperator ?(checked )?([^ (]+) ?(.*))", &before, &checked, &symbol, &after)) {
    return;
  }
  for (const auto& [each, word] : operator_names) {
    if (each == symbol) {
      readings.push_back(concat(before, checked.empty() ? "op_" : "op_Checked", word, after));
    }
  }
}

void add_repeated_type_reading(const std::string& name, std::vector<std::string>& readings) {
  std::string path;
  std::string type;
  std::string member;
  std::string after;
  if (RE2::FullMatch(name, R"(((?:[^(]*[ .])?([^ .<(]+)(?:<[^(]*>)?)\.([^ .<(]+)(\(.*)?)", &path, &type, &member,
                     &after) &&
      type == member) {
    readings.push_back(concat(path, "..ctor", after));
  }
}

/// A documentation id has `#` for the dots in a member's own name, as in `#ctor`.
void add_dotted_member_reading(const std::string& name, std::vector<std::string>& readings) {
  if (name.starts_with("M:") && name.find('#') != std::string::npos) {
    std::ranges::replace(readings.emplace_back(name.substr(2)), '#', '.');
  }
}

/// Most patterns are, and so cost no expression.
bool is_bare(std::string_view text) {
  return std::ranges::all_of(text, [](char each) { return each > '\'' && each <= '~' && each != '`' && each != '+'; });
}

} // namespace

std::string tidied_pattern(std::string_view typed) {
  std::string text(typed);
  if (!is_bare(text)) {
    RE2::GlobalReplace(&text, R"((?:\s|\x{a0}|\x{feff}|\x{200b})+)", " ");
    RE2::GlobalReplace(&text, "^ | $", "");
  }
  return concat(Escaped{text});
}

std::string name_in_line(std::string line) {
  if (!is_bare(line)) {
    for (const Rewrite& rewrite : surroundings) {
      RE2::GlobalReplace(&line, rewrite.expression, rewrite.replacement);
    }
  }
  return line;
}

std::vector<std::string> other_readings(const std::string& name) {
  std::vector<std::string> readings;
  for (const Rewrite& rewrite : other_names) {
    if (std::string reading = name; RE2::Replace(&reading, rewrite.expression, rewrite.replacement)) {
      readings.push_back(std::move(reading));
    }
  }
  add_dotted_member_reading(name, readings);
  add_operator_readings(name, readings);
  add_repeated_type_reading(name, readings);
  return readings;
}

} // namespace r2rscope

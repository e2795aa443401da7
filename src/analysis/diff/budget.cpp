#include "analysis/diff/budget.h"

#include "base/ascii.h"
#include "base/error.h"

#include <re2/re2.h>

#include <cmath>
#include <string>

namespace r2rscope {
namespace {

/// As GNU's tools read them: a bare letter is binary.
long double bytes_in_unit(const std::string& unit) {
  const size_t power = unit.empty() ? std::string_view::npos : std::string_view("kmg").find(unit.front());
  return power == std::string_view::npos ? 1 : std::pow(unit.substr(1) == "b" ? 1000.0L : 1024.0L, power + 1);
}

long double digits_value(std::string_view text) {
  long double value = 0;
  for (const char character : text) {
    value = character >= '0' && character <= '9' ? (value * 10) + (character - '0') : value;
  }
  return value;
}

} // namespace

Budget::Budget(std::string_view typed, Metric metric) {
  const auto refuse = [&](const auto&... reason) { fail(Problem::usage, "--max-growth '", typed, "' ", reason...); };
  // Spaces of any kind, and the signs that word processors put in.
  static const RE2 form(R"([\s\pZ]*(?:\+|(-|\x{2212}))?([0-9.,]|[0-9.,][0-9.,_'\x{2019}\pZ]*[0-9])[\s\pZ]*)"
                        R"((?:(%|\x{ff05}|per ?cent|pct)|(b|bytes?|[kmg](?:i?b)?))?[\s\pZ]*)");
  static const RE2 grouped(R"([1-9][0-9]{0,2}(?:[.,_'\x{2019}\pZ][0-9]{3})+)");
  static const RE2 decimal(R"(([0-9]*)[.,]([0-9]+)|([0-9]+))");
  std::string minus;
  std::string number;
  std::string percent;
  std::string unit;
  if (!RE2::FullMatch(lower_case(typed), form, &minus, &number, &percent, &unit)) {
    refuse("is not a percentage such as 2%, or a size such as 4096, 10kB or 1.5MiB");
  }
  const MetricNames& names = names_of(metric);
  if (!unit.empty() && names.unit != names_of(Metric::size).unit) {
    refuse("is a size in bytes, but --metric ", names.option, " counts ", names.unit,
           "; give a number or a percentage");
  }
  is_percentage_ = !percent.empty();
  const long double scale = bytes_in_unit(unit);
  const bool may_have_fraction = is_percentage_ || scale > 1;
  std::string whole;
  std::string fraction;
  const bool is_decimal = RE2::FullMatch(number, decimal, &whole, &fraction);
  const bool is_grouped = RE2::FullMatch(number, grouped);
  if (is_decimal && is_grouped && may_have_fraction && number.find(',') != std::string::npos) {
    refuse("can be read two ways; write ", whole, fraction, " or ", whole, '.', fraction);
  }
  if (is_decimal && may_have_fraction) {
    amount_ = digits_value(number) / std::pow(10.0L, fraction.size());
  } else if (is_grouped || (is_decimal && digits_value(fraction) == 0)) {
    amount_ = digits_value(is_grouped || fraction.empty() ? number : whole);
  } else {
    refuse(is_decimal ? concat("is not a whole number of ", names.unit, "; for a percentage, add %")
                      : "has separators that do not set off thousands");
  }
  amount_ *= minus.empty() ? scale : -scale;
}

int64_t Budget::allowance(int64_t before) const {
  // A decimal fraction has no exact binary form, and growth by just the budget is within it.
  constexpr long double rounding = 1e-6L;
  constexpr long double beyond_any_size = 1e18L;
  const long double amount = is_percentage_ ? amount_ * static_cast<long double>(before) / 100 : amount_;
  return static_cast<int64_t>(std::floor(std::fmax(std::fmin(amount + rounding, beyond_any_size), -beyond_any_size)));
}

} // namespace r2rscope

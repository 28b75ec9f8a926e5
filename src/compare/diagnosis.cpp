#include "compare/diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "compare/figures.hpp"
#include "compare/pattern.hpp"
#include "compare/survey.hpp"
#include "tensor/addressing.hpp"
#include "tensor/convert.hpp"
#include "tensor/float_format.hpp"

namespace opvet {
namespace {

std::string show_float(double value, DType dtype) {
  if (dtype == DType::float64) return fmt::format("{}", value);
  if (dtype == DType::float32) return fmt::format("{}", static_cast<float>(value));
  return fmt::format("{:.{}g}", value, dtype == DType::float16 ? 5 : 4);
}

Value value_of(Number number, DType dtype) {
  if (dtype == DType::boolean) return number.real != 0;
  if (dtype == DType::uint64) return static_cast<std::uint64_t>(number.real) + static_cast<std::uint64_t>(number.rest);
  if (is_integer(dtype)) return static_cast<std::int64_t>(number.real) + static_cast<std::int64_t>(number.rest);
  return is_complex(dtype) ? Value(std::vector{number.real, number.imaginary}) : Value(number.real);
}

__int128 whole_of(Number number) { return static_cast<__int128>(number.real) + static_cast<__int128>(number.rest); }

/// A bound of two digits that is clearly above `value`, and that survives being printed and typed back in.
double rounded_up(double value) {
  const auto two_digits = [](double number) {
    const std::string text = fmt::format("{:.1e}", number);
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
  };
  const double least = value * (1 + 0x1p-40);
  double raised = least;
  while (two_digits(raised) <= least && std::isfinite(raised)) raised = std::nextafter(raised * 1.004, HUGE_VAL);
  return two_digits(raised);
}

/// Writes one pair's finding.
class Diagnosis {
 public:
  Diagnosis(const TensorView& actual, const TensorView& expected, const Rule& rule, const Survey& found)
      : actual_(actual),
        expected_(expected),
        rule_(rule),
        found_(found),
        dtype_(coarser(actual.dtype, expected.dtype)) {}

  Finding write() && {
    add_headline();
    add_non_finite();
    add_worst();
    add_totals();
    add_remedy();
    if (actual_.size() > 1) note("where", found_.where.map());
    finding_.figures = draw_errors(actual_, expected_, rule_, found_);
    return std::move(finding_);
  }

 private:
  void note(std::string label, std::string text) { finding_.notes.push_back({std::move(label), std::move(text)}); }
  void detail(std::string key, Value value) { finding_.details.push_back({std::move(key), std::move(value)}); }
  [[nodiscard]] bool is_whole() const { return !is_inexact(dtype_); }

  [[nodiscard]] std::string show_element(std::int64_t index) const {
    const std::string place = actual_.shape.empty() ? "it" : to_string(unravel(index, actual_.shape));
    return fmt::format("{} is {}, expected {}", place, number_text(number_at(actual_, index), actual_.dtype),
                       number_text(number_at(expected_, index), expected_.dtype));
  }

  void add_headline() {
    const std::int64_t count = found_.where.count();
    const double share = 100 * static_cast<double>(count) / static_cast<double>(actual_.size());
    const Tolerance noise = rule_.kind == Rule::Kind::ulp
                                ? Tolerance{rule_.tolerance.atol * float_format(dtype_).epsilon(), 0}
                                : rule_.tolerance;
    const std::optional<Pattern> pattern = find_pattern(actual_, expected_, found_, noise);
    finding_.message = actual_.size() == 1 ? "the value differs"
                                           : fmt::format("{} of {} elements {} ({:.3g}%)", count, actual_.size(),
                                                         count == 1 ? "differs" : "differ", share);
    if (pattern) finding_.message += ": " + pattern->description;
    detail("mismatches", count);
    detail("elements", actual_.size());
    detail("pattern", pattern ? Value(pattern->name) : Value());
    if (pattern) finding_.details.insert(finding_.details.end(), pattern->details.begin(), pattern->details.end());
    const std::string other = actual_.dtype == expected_.dtype ? "" : fmt::format(" against {}", name(expected_.dtype));
    note("compared",
         fmt::format("{}{}{}, for {}", name(actual_.dtype), to_string(actual_.shape), other, describe(rule_)));
  }

  void add_non_finite() {
    detail("nans", found_.actual.nan);
    detail("infinities", found_.actual.infinite);
    detail("expected_nans", found_.expected.nan);
    detail("expected_infinities", found_.expected.infinite);
    if (found_.non_finite == 0) return;
    std::string text = fmt::format("{} NaN and {} infinite in actual, {} and {} in expected\nfirst: {}",
                                   found_.actual.nan, found_.actual.infinite, found_.expected.nan,
                                   found_.expected.infinite, show_element(found_.first_non_finite));
    if (!rule_.equal_nan &&
        is_same(number_at(actual_, found_.first_non_finite), number_at(expected_, found_.first_non_finite), true)) {
      text += " (NaN equals NaN only with equal_nan)";
    }
    note("non-finite", std::move(text));
  }

  [[nodiscard]] std::string show_distance(const Offender& offender) const {
    if (rule_.kind == Rule::Kind::bitwise || dtype_ == DType::boolean) return "";
    std::string text = fmt::format(": off by {:.3g}", offender.distance);
    if (rule_.kind == Rule::Kind::ulp) return fmt::format(": off by {} ULP", offender.distance);
    if (is_whole()) {
      const __int128 difference =
          whole_of(number_at(actual_, offender.index)) - whole_of(number_at(expected_, offender.index));
      text = fmt::format(": off by {}", difference < 0 ? -difference : difference);
    }
    return std::isfinite(offender.ratio) ? fmt::format("{}, {:.3g}x the allowed error", text, offender.ratio) : text;
  }

  void add_worst() {
    Value::List entries;
    std::vector<std::string> lines;
    for (const Offender& offender : found_.worst) {
      lines.push_back(show_element(offender.index) + show_distance(offender));
      entries.emplace_back(Details{{"index", unravel(offender.index, actual_.shape)},
                                   {"actual", value_of(number_at(actual_, offender.index), actual_.dtype)},
                                   {"expected", value_of(number_at(expected_, offender.index), expected_.dtype)},
                                   {"error_over_allowed", offender.ratio}});
    }
    detail("worst", std::move(entries));
    if (!lines.empty()) note("worst", fmt::format("{}", fmt::join(lines, "\n")));
  }

  void add_totals() {
    const ErrorTotals& totals = found_.totals;
    // The order of the sums follows the threads and the vector width; two decimals are far above what that changes.
    const double sqnr = std::round(1000 * std::log10(totals.squared_magnitude / totals.squared_error)) / 100;
    detail("max_error", totals.max_error);
    detail("max_ulp",
           totals.max_ulps < 0x1p53 ? Value(static_cast<std::int64_t>(totals.max_ulps)) : Value(totals.max_ulps));
    detail("sqnr_db", std::isfinite(sqnr) ? Value(sqnr) : Value());
    if (found_.worst.empty() || dtype_ == DType::boolean) return;
    std::string text = fmt::format("max error {:.3g}", totals.max_error);
    if (!is_whole()) text += fmt::format(", max {:.{}g} ULP", totals.max_ulps, totals.max_ulps < 1e6 ? 6 : 3);
    if (std::isfinite(sqnr)) text += fmt::format(", SQNR {:.1f} dB", sqnr);
    note("overall", std::move(text));
  }

  void add_remedy() {
    const bool possible =
        found_.non_finite == 0 && std::isfinite(found_.needed.atol) && rule_.kind != Rule::Kind::bitwise;
    const bool by_tolerance = possible && rule_.kind == Rule::Kind::tolerance;
    // The measures are rounded, so an element that fails by a hair can seem to need no more than it had.
    const bool exact = is_whole() && rule_.tolerance.rtol == 0 && found_.needed.atol < 0x1p53;
    const double atol =
        exact ? found_.needed.atol
              : rounded_up(std::max(found_.needed.atol, rule_.tolerance.atol) + found_.totals.max_error * 0x1p-46);
    const double rtol = rounded_up(std::max(found_.needed.rtol, rule_.tolerance.rtol));
    detail("passing_atol", by_tolerance ? Value(atol) : Value());
    detail("passing_rtol", by_tolerance && std::isfinite(rtol) ? Value(rtol) : Value());
    if (!possible || dtype_ == DType::boolean) return;
    if (rule_.kind == Rule::Kind::ulp) return note("would pass", fmt::format("with ulp={}", found_.needed.atol));
    if (rule_.step > 0)
      return note("would pass", fmt::format("with steps={}",
                                            std::ceil(found_.needed.atol / rule_.step / (1 + rule_.tolerance.rtol))));
    std::string text = fmt::format("with rtol={}, atol={}", rule_.tolerance.rtol, atol);
    if (rtol < 1) text += fmt::format(" or with rtol={}, atol={}", rtol, rule_.tolerance.atol);
    note("would pass", std::move(text));
  }

  const TensorView& actual_;
  const TensorView& expected_;
  const Rule& rule_;
  const Survey& found_;
  DType dtype_;
  Finding finding_{.kind = "values"};
};

}  // namespace

std::string number_text(Number number, DType dtype) {
  if (dtype == DType::boolean) return number.real != 0 ? "true" : "false";
  if (is_integer(dtype)) return fmt::format("{}", whole_of(number));
  std::string real = show_float(number.real, real_dtype(dtype));
  if (!is_complex(dtype)) return real;
  return fmt::format("{}{}{}j", real, std::signbit(number.imaginary) ? "" : "+",
                     show_float(number.imaginary, real_dtype(dtype)));
}

Finding diagnose(const TensorView& actual, const TensorView& expected, const Rule& rule,
                 const CompareOptions& options) {
  const Survey found = survey(actual, expected, rule, options);
  return Diagnosis(actual, expected, rule, found).write();
}

}  // namespace opvet

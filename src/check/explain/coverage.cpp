#include "check/explain/coverage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace opvet::vetting {
namespace {

using Records = std::vector<const Record*>;

Records with_status(const Sweep& sweep, Outcome::Status status) {
  Records records;
  for (const Record& record : sweep.records) {
    if (record.outcome.status == status) records.push_back(&record);
  }
  return records;
}

std::string joined(const auto& parts, std::string_view separator = ", ") {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string first_line(const std::string& text) { return text.substr(0, std::min<std::size_t>(text.find('\n'), 200)); }

void add_sizes(const Problem& problem, const Records& judged, Report& report, std::vector<std::string>& gaps) {
  std::vector<std::string> ranges;
  Details not_reached;
  for (std::size_t i = 0; i < problem.dimensions.size(); ++i) {
    const Dimension& dimension = problem.dimensions[i];
    std::set<std::int64_t> sizes;
    std::int64_t swept = 0;
    for (const Record* record : judged) {
      sizes.insert(record->what.point.sizes[i]);
      swept = std::max(swept, record->what.point.sizes[i]);
    }
    ranges.push_back(sizes.size() == 1 ? fmt::format("{} {}", dimension.name, swept)
                                       : fmt::format("{} {} to {}", dimension.name, *sizes.begin(), swept));
    std::vector<std::int64_t> missed = ladder(dimension);
    std::erase_if(missed, [&](std::int64_t size) {
      return dimension.choice.exact.empty() ? size <= swept : sizes.contains(size);
    });
    if (missed.empty()) continue;
    gaps.push_back(missed.size() > 4 ? fmt::format("{} above {}", dimension.name, swept)
                                     : fmt::format("{} = {}", dimension.name, joined(missed)));
    not_reached.push_back({dimension.name, missed});
  }
  if (!gaps.empty()) gaps = {joined(gaps, "; ") + ": ruled out, or past the limits on memory and time"};
  if (!ranges.empty()) report.notes.push_back({"sizes", joined(ranges)});
  report.details.push_back({"sizes_not_reached", not_reached});
}

void add_variety(const Problem& problem, const Records& judged, Report& report) {
  std::set<Family> families;
  std::set<Layout::Kind> layouts;
  std::set<std::vector<int>> choices;
  for (const Record* record : judged) {
    families.insert(record->what.family);
    for (const Layout layout : record->what.layouts) layouts.insert(layout.kind);
    choices.insert(record->what.point.choices);
  }
  std::string text =
      fmt::format("{} of values, {}", count_of(std::ssize(families), "kind"), count_of(std::ssize(layouts), "layout"));
  if (!problem.axes.empty()) text += fmt::format(", {} of parameters", count_of(std::ssize(choices), "setting"));
  report.notes.push_back({"covered", fmt::format("{}; poison, guard {} and repeats in each case", text,
                                                 problem.device ? "zones" : "pages")});
}

void add_tolerance(const Problem& problem, const Records& judged, Report& report) {
  std::vector<double> used(problem.builds.size());
  for (const Record* record : judged)
    used[record->what.build] = std::max(used[record->what.build], record->outcome.used);
  std::vector<std::string> shares;
  shares.reserve(used.size());
  for (std::size_t i = 0; i < used.size(); ++i) {
    shares.push_back(fmt::format("{:.0f}% in {}", 100 * used[i], name(problem.builds[i].dtype)));
  }
  report.notes.push_back({"tolerance", "used at most " + joined(shares)});
  report.details.push_back({"tolerance_used", std::ranges::max(used)});
}

std::string what_was_declined(const Problem& problem, const Case& of) {
  if (!of.has_plain_layout()) {
    return std::ranges::all_of(of.layouts, is_dense) ? "unaligned operands" : "non-contiguous layouts";
  }
  return is_empty(problem, of.point) ? "empty inputs" : "non-finite values";
}

}  // namespace

void add_coverage(const Problem& problem, const Sweep& sweep, Report& report) {
  const Records judged = with_status(sweep, Outcome::judged);
  const Records skipped = with_status(sweep, Outcome::skipped);
  const Records declined = with_status(sweep, Outcome::declined);
  report.details.insert(report.details.end(),
                        {{"cases", judged.size()}, {"skipped", skipped.size()}, {"declined", declined.size()}});
  std::vector<std::string> gaps;
  if (!judged.empty()) {
    add_sizes(problem, judged, report, gaps);
    add_variety(problem, judged, report);
    if (report.passed()) add_tolerance(problem, judged, report);
  }
  std::set<std::string> sorts;
  for (const Record* record : declined) {
    const std::string sort = what_was_declined(problem, record->what);
    if (sorts.insert(sort).second) {
      gaps.push_back(fmt::format("{} that the kernel declined: {}", sort, first_line(record->outcome.reason)));
    }
  }
  if (!skipped.empty()) {
    gaps.push_back(fmt::format("{} skipped; in the first, {}", count_of(std::ssize(skipped), "case"),
                               first_line(skipped.front()->outcome.reason)));
  }
  if (!problem.options.assume.empty()) report.notes.push_back({"assumed", joined(problem.options.assume)});
  if (!gaps.empty()) report.notes.push_back({"not covered", joined(gaps, "\n")});
  report.details.push_back({"not_covered", gaps});
  // A failure is read for its findings.
  if (report.verdict == Verdict::fail) report.notes.clear();
}

}  // namespace opvet::vetting

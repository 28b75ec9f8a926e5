#include "opvet/report.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "opvet/machine.hpp"
#include "report/findings.hpp"

namespace opvet {

std::string_view name(Verdict verdict) {
  constexpr std::array<std::string_view, 4> names = {"pass", "fail", "invalid", "inconclusive"};
  return names.at(exit_code(verdict));
}

Verdict worse(Verdict a, Verdict b) {
  for (const Verdict rank : {Verdict::invalid, Verdict::fail, Verdict::inconclusive}) {
    if (a == rank || b == rank) return rank;
  }
  return Verdict::pass;
}

const Finding* Report::find(std::string_view kind) const {
  const auto found = std::ranges::find(findings, kind, &Finding::kind);
  return found == findings.end() ? nullptr : &*found;
}

void Report::settle() {
  verdict = Verdict::pass;
  for (const Finding& finding : findings) verdict = worse(verdict, finding.verdict);
  if (passed()) machine.clear();
  if (!passed() && machine.empty()) machine = machine_summary();
}

Report invalid_report(std::string subject, std::string message) {
  Report report{.findings = {invalid_finding(std::move(subject), std::move(message))}};
  report.settle();
  return report;
}

}  // namespace opvet

// zoo SEED PATTERN: vets each C++ specimen whose "name, dtype" matches, and prints the results as JSON.

#include <regex.h>

#include <ctime>
#include <iostream>

#include "check/problem/problem.hpp"
#include "report/json.hpp"
#include "zoo.hpp"

namespace {

using namespace opvet;

Details examine(const zoo::Specimen& specimen) {
  const zoo::PeerVerdicts peers = zoo::ask_peers(specimen.job);
  const std::clock_t start = std::clock();
  const Report report = detail::vet(specimen.job);
  std::vector<std::string> kinds;
  kinds.reserve(report.findings.size());
  for (const Finding& finding : report.findings) kinds.push_back(finding.kind);
  return {{"name", specimen.name},
          {"seed", specimen.job.options.seed},
          {"fault", specimen.fault.kind},
          {"finding", specimen.fault.finding},
          {"verdict", name(report.verdict)},
          {"kinds", kinds},
          {"used", report["tolerance_used"]},
          {"text", to_text(report)},
          {"seconds", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC},
          {"assert_close_passes", peers.assert_close},
          {"loose_passes", peers.loose}};
}

}  // namespace

int main(int argc, char** argv) {
  regex_t pattern;
  if (argc != 3 || regcomp(&pattern, argv[2], REG_EXTENDED | REG_NOSUB) != 0) {
    std::cerr << "usage: zoo SEED PATTERN\n";
    return 2;
  }
  std::vector<Value> results;
  for (const auto group : {zoo::faulty_memory, zoo::faulty_numbers, zoo::honest_loops, zoo::libraries}) {
    for (zoo::Specimen& specimen : group()) {
      const std::string dtype(name(vetting::Problem(specimen.job, specimen.job.stages[0]).builds[0].dtype));
      if (regexec(&pattern, (specimen.name + ", " + dtype).c_str(), 0, nullptr, 0) != 0) continue;
      specimen.job.options.seed = std::stoull(argv[1]);
      Details result = examine(specimen);
      result.push_back({"dtype", dtype});
      results.emplace_back(result);
    }
  }
  regfree(&pattern);
  std::cout << to_json(Value(results)) << '\n';
}

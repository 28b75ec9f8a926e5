#include "flaky/sanitizer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "process/interrupt.hpp"
#include "process/program.hpp"
#include "support/file.hpp"
#include "support/temporary_folder.hpp"
#include "support/text.hpp"

namespace opvet::flaky {
namespace {

constexpr const char* sanitizer = "compute-sanitizer";

struct Reading {
  std::optional<std::uint64_t> errors;  ///< Absent if the tool did not see the test through.
  std::string text;
};

/// Each line of the log starts with equals signs. The last is "ERROR SUMMARY: 2 errors", or for racecheck
/// "RACECHECK SUMMARY: 2 hazards displayed (1 error, 1 warning)".
Reading read_log(std::string_view log) {
  constexpr std::string_view marker = " SUMMARY: ";
  std::vector<std::string_view> first_lines;
  std::optional<std::uint64_t> errors;
  for (std::string_view line : split(log, '\n')) {
    line = trim(line.substr(std::min(line.find_first_not_of('='), line.size())));
    const bool is_refusal = line.starts_with("Error: Device not supported") || line.starts_with("Error: Target") ||
                            line.starts_with("Error: No attachable");
    if (is_refusal) return {{}, fmt::format("not run: {}", line)};
    if (const std::size_t at = line.find(marker); at != line.npos) {
      errors = std::max(errors, leading_integer(line.substr(at + marker.size())));
    } else if (!line.empty() && line != "COMPUTE-SANITIZER" && first_lines.size() < 2) {
      first_lines.push_back(line.substr(0, 200));
    }
  }
  if (!errors) return {{}, "not run: it gave no summary"};
  if (*errors == 0) return {0, "nothing"};
  return {errors, fmt::format("{}: {}", count_of(std::int64_t(*errors), "error"), fmt::join(first_lines, " "))};
}

process::Plan plan_under(const char* tool, const std::string& test) {
  // A caching allocator would hide the bounds of each tensor. Libraries make failing API calls on purpose.
  return {.tests = {test},
          .launcher = {sanitizer, "--tool", tool, "--target-processes", "all", "--report-api-errors", "no"},
          .environment = {{"PYTORCH_NO_CUDA_MEMORY_CACHING", "1"}}};
}

Reading run_tool(process::Suite& suite, process::Plan plan, double seconds) {
  if (seconds <= 0 || process::interrupted()) return {{}, "not run: no time was left"};
  const TemporaryFolder folder;
  folder.write("log", "");
  plan.launcher.insert(plan.launcher.end(), {"--log-file", folder / "log", "--print-limit", "20"});
  plan.timeout = seconds;
  try {
    if (suite.run(plan).process.ending == process::Ending::timed_out) return {{}, "not run: the budget ran out"};
  } catch (const process::Interrupted&) {
    return {{}, "not run: interrupted"};
  }
  return read_log(read_file(folder / "log", 64));
}

}  // namespace

void add_sanitizer_leads(process::Suite& suite, const std::string& test, const std::function<double()>& seconds_left,
                         std::vector<Note>& notes, Details& details) {
  if (!process::find_program(sanitizer))
    return notes.push_back({"sanitizer", "not run: compute-sanitizer is not on the PATH"});
  std::vector<std::string> rows;
  Details errors;
  for (const char* tool : {"memcheck", "initcheck", "racecheck", "synccheck"}) {
    const process::Plan plan = plan_under(tool, test);
    const Reading reading = run_tool(suite, plan, seconds_left());
    rows.push_back(fmt::format("{}: {}", tool, reading.text));
    if (reading.errors == 0U && std::string_view(tool) == "racecheck") rows.back() += " (it sees shared memory only)";
    if (reading.errors > 0U) rows.push_back("  " + suite.shell_line(plan, false));
    errors.push_back({tool, reading.errors});
  }
  notes.push_back({"sanitizer", fmt::format("{}", fmt::join(rows, "\n"))});
  details.push_back({"sanitizer", std::move(errors)});
}

}  // namespace opvet::flaky

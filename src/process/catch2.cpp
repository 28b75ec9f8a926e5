#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>

#include "formats/junit.hpp"
#include "process/adapter.hpp"
#include "support/temporary_folder.hpp"
#include "support/text.hpp"

namespace opvet::process {
namespace {

/// Why a test failed or was skipped: the first assertion or message in it that says so.
std::string reason(pugi::xml_node test) {
  const pugi::xml_node found = test.find_node([](pugi::xml_node node) {
    const std::string_view tag = node.name();
    return (tag == "Expression" && !node.attribute("success").as_bool()) || tag == "Exception" || tag == "Failure" ||
           tag == "FatalErrorCondition" || tag == "Skip";
  });
  if (!found) return "";
  std::string text = fmt::format("{}:{}:", found.attribute("filename").value(), found.attribute("line").value());
  for (const pugi::xml_node part : found.children()) {
    text += fmt::format("{}{}", std::string_view(part.name()) == "Expanded" ? " with " : " ", trim(part.text().get()));
  }
  return last_part(text);
}

Attempt finished_attempt(pugi::xml_node test) {
  const pugi::xml_node result = test.child("OverallResult");
  Attempt attempt{.test = test.attribute("name").value(), .seconds = result.attribute("durationInSeconds").as_double()};
  const std::string_view printed = result.child_value("StdOut");
  if (!result.attribute("success").as_bool()) {
    const auto is_crash = [](pugi::xml_node node) { return std::string_view(node.name()) == "FatalErrorCondition"; };
    attempt.outcome = test.find_node(is_crash) ? Outcome::crashed : Outcome::failed;
    attempt.message = reason(test);
  } else if (result.attribute("skips").as_int() > 0) {
    attempt.outcome = Outcome::skipped;
    attempt.message = reason(test);
  } else if (const std::size_t marker = printed.find(catch2_skip_marker); marker != printed.npos) {
    attempt.outcome = Outcome::skipped;
    attempt.message = last_part(printed.substr(marker + catch2_skip_marker.size()));
  }
  return attempt;
}

/// The report is flushed as each test starts, and pugixml keeps what precedes a sudden end.
void read_report(const std::filesystem::path& path, SuiteRun& run) {
  pugi::xml_document report;
  report.load_file(path.c_str());
  const pugi::xml_node root = report.document_element();
  for (const pugi::xml_node test : (root.child("Group") ? root.child("Group") : root).children("TestCase")) {
    run.attempts.push_back(test.child("OverallResult")
                               ? finished_attempt(test)
                               : cut_short(test.attribute("name").value(), run, run.process.output));
  }
}

std::string pattern_for(const std::string& test) {
  if (test.find_first_of("\\,\"[~") == test.npos && !test.starts_with('-')) return test;
  std::string pattern = "\"";
  for (const char letter : test) {
    if (letter == '\\' || letter == ',' || letter == '"') pattern += '\\';
    pattern += letter;
  }
  return pattern + '"';
}

/// The options among the arguments, with their values: all but the names and tags that choose tests.
Words only_options(const Words& arguments) {
  static const std::set<std::string_view> switches = {"-s",
                                                      "--success",
                                                      "-b",
                                                      "--break",
                                                      "-e",
                                                      "--nothrow",
                                                      "--allow-running-no-tests",
                                                      "-i",
                                                      "--invisibles",
                                                      "-#",
                                                      "--filenames-as-tags",
                                                      "--skip-benchmarks",
                                                      "--benchmark-no-analysis"};
  Words kept;
  bool is_value = false;
  for (const std::string& word : arguments) {
    if (is_value || word.starts_with('-')) kept.push_back(word);
    is_value = !is_value && word.starts_with('-') && !switches.contains(word) && word.find('=') == word.npos;
  }
  return kept;
}

Words without_reporters(Words arguments) {
  take_option(arguments, {"-r", "--reporter", "-o", "--out", "-d", "--durations"});
  return arguments;
}

class Catch2 final : public Adapter {
 public:
  explicit Catch2(TestCommand command) : Adapter(Framework::catch2, std::move(command)) {}

  Listing list(const Plan& like) override {
    Words arguments = without_reporters(command_.arguments);
    take_option(arguments, {"-v", "--verbosity"});
    Listing listing{.seed = leading_integer(take_option(arguments, {"--rng-seed"}).value_or("")),
                    .shuffled = take_option(arguments, {"--order"}) == "rand"};
    arguments.insert(arguments.end(), {"--order", "decl"});
    // Version 2 has an option of its own for this, and exits with the number of tests.
    Result result = ask(like, arguments, {"--list-test-names-only"});
    if (result.errors.find("--list-test-names-only") != std::string::npos) {
      result = ask(like, arguments, {"--list-tests", "--verbosity", "quiet"});
    }
    if (result.ending != Ending::exited || (result.output.empty() && result.code != 0)) cannot_list(result);
    for (std::string_view name : split(result.output, '\n')) {
      if (name.starts_with("\"#")) name = name.substr(1, name.size() - 2);
      if (!trim(name).empty()) listing.tests.emplace_back(trim(name));
    }
    return listing;
  }

  SuiteRun run(const Plan& plan) override {
    const TemporaryFolder folder;
    Words arguments = arguments_for(plan);
    arguments.insert(arguments.end(), {"--reporter", "xml", "--durations", "yes", "--out", folder / "report"});
    SuiteRun run = launch(plan, prepare(plan, arguments));
    read_report(folder / "report", run);
    const bool all_skipped = !run.attempts.empty() && std::ranges::all_of(run.attempts, [](const Attempt& attempt) {
      return attempt.outcome == Outcome::skipped;
    });
    if (!all_skipped) account_for_exit(run);  // Version 3 exits with 4 then.
    return run;
  }

  std::string shell_line(const Plan& plan, bool /*exact*/) override {
    return to_shell(prepare(plan, arguments_for(plan)));
  }

 private:
  [[nodiscard]] Result ask(const Plan& like, Words arguments, const Words& question) const {
    arguments.insert(arguments.end(), question.begin(), question.end());
    Command command = prepare(like, arguments);
    command.merge_errors = false;
    command.output_limit = std::size_t{256} << 20;
    return process::run(command);
  }

  [[nodiscard]] Words arguments_for(const Plan& plan) const {
    Words arguments = without_reporters(command_.arguments);
    if (plan.tests.empty()) return arguments;
    take_flag(arguments, {"-a", "--abort"});
    take_option(arguments,
                {"-x", "--abortx", "-f", "--input-file", "--order", "--rng-seed", "--shard-count", "--shard-index"});
    arguments = only_options(arguments);
    arguments.insert(arguments.end(), {"--order", plan.shuffled ? "rand" : "decl"});
    if (plan.seed) arguments.insert(arguments.end(), {"--rng-seed", std::to_string(*plan.seed)});
    for (const std::string& test : plan.tests) arguments.push_back(pattern_for(test) + ',');
    arguments.back().pop_back();
    return arguments;
  }
};

}  // namespace

std::unique_ptr<Suite> open_catch2(TestCommand command) { return std::make_unique<Catch2>(std::move(command)); }

}  // namespace opvet::process

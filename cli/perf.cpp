#include <fmt/format.h>

#include <memory>

#include "commands.hpp"
#include "opvet/speed.hpp"
#include "perf/edit.hpp"
#include "perf/stored.hpp"
#include "support/text.hpp"

namespace opvet::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Sorts `--margin 5` and `--margin 'gemm*=10'` into the general margin and the particular ones.
template <class Options>
Options with_margins(Options options, const Words& words) {
  for (const std::string& word : words) {
    const std::size_t equals = word.rfind('=');
    std::string_view number = std::string_view(word).substr(equals + 1);
    if (number.ends_with('%')) number.remove_suffix(1);
    const std::optional<double> percent = parse_number(number);
    if (!percent || !(*percent > 0)) {
      throw CLI::ValidationError(fmt::format("--margin takes PERCENT or NAME=PERCENT, above zero, not '{}'", word));
    }
    if (equals == std::string::npos) {
      options.margin = *percent / 100;
    } else {
      options.margins.push_back({word.substr(0, equals), *percent / 100});
    }
  }
  return options;
}

/// An option that may be repeated, and takes one word each time.
void add_list(CLI::App& command, const std::string& name, Words& words, const std::string& type,
              const std::string& help) {
  command.add_option(name, words, help)->allow_extra_args(false)->type_name(type);
}

template <class Options>
void add_metric(CLI::App& command, Options& options) {
  command.add_option("--metric", options.metric, "What to compare: real (the default), cpu, or a counter's name");
  command.add_flag("--higher-is-better", options.higher_is_better, "The metric is a score, not a cost");
}

void add_baseline(CLI::App& command, std::string& baseline) {
  command.add_option("--baseline", baseline, "The stored runs")->required()->type_name("FILE");
}

template <class Options>
struct Stored {
  Words results;
  std::string baseline;
  Words margins;
  Options options;

  [[nodiscard]] std::vector<fs::path> paths() const { return {results.begin(), results.end()}; }

  void add_to(CLI::App& command) {
    command
        .add_option("RESULT", results, "From Google Benchmark, pytest-benchmark, hyperfine, Catch2 or nvbench; or CSV")
        ->required();
    add_baseline(command, baseline);
    command
        .add_option_function<std::string>(
            "--machine", [this](const std::string& path) { options.machine = path; },
            "The machine of results that name none, as `opvet env --save` writes it")
        ->type_name("FILE");
    add_metric(command, options);
  }
};

void add_record(Commands& commands, CLI::App& parent) {
  const auto given = std::make_shared<Stored<RecordOptions>>();
  CLI::App& command = commands.add(parent, "record", "Add results to a baseline, or create it",
                                   "opvet perf record results.json --baseline baseline.json",
                                   [given] { return record_speed(given->paths(), given->baseline, given->options); });
  given->add_to(command);
  command.add_flag("--reset", given->options.reset, "First forget every run from this class of machine");
  add_list(command, "--accept", given->options.accept, "NAME",
           "Only pin this benchmark at its new level; * fits any text");
}

void add_gate(Commands& commands, CLI::App& parent) {
  const auto given = std::make_shared<Stored<GateOptions>>();
  CLI::App& command = commands.add(
      parent, "gate", "Judge results against a baseline",
      "opvet perf gate results.json --baseline baseline.json --update",
      [given] { return gate_speed(given->paths(), given->baseline, with_margins(given->options, given->margins)); });
  given->add_to(command);
  command.add_flag("--update", given->options.update, "Store the run, unless it is invalid");
  add_list(command, "--margin", given->margins, "[NAME=]PERCENT", "The slowdown that must be seen; * fits any text");
}

void add_compare(Commands& commands, CLI::App& parent) {
  struct Given {
    std::string old_command, new_command;
    Words margins;
    CommandSpeedOptions options;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& command = commands.add(
      parent, "compare", "Time two commands, or two suites of benchmarks, in interleaved pairs",
      "opvet perf compare 'old/bench' 'new/bench' --margin 5", [given] {
        return compare_commands(given->old_command, given->new_command, with_margins(given->options, given->margins));
      });
  command.add_option("OLD", given->old_command, "A line of shell")->required();
  command.add_option("NEW", given->new_command, "A line of shell")->required();
  add_list(command, "--margin", given->margins, "[NAME=]PERCENT", "The slowdown that a pass rules out; 2 by default");
  command.add_option("--budget", given->options.budget, "When to give up; 60 by default")->type_name("SECONDS");
  add_metric(command, given->options);
  add_list(command, "--skip", given->options.skip, "NAME", "Leave out a suite's benchmark; * fits any text");
  command.add_flag("--whole", given->options.whole, "Time a suite as one command");
}

void add_edits(Commands& commands, CLI::App& parent) {
  struct Given {
    std::string baseline, from, to;
    Words names;
    bool undo = false;
  };
  const auto given = std::make_shared<Given>();
  const auto add = [&](const std::string& verb, const std::string& description, const std::string& example,
                       const std::function<std::string(perf::Baseline&)>& change) -> CLI::App& {
    // Skipping may come first, as a result with a broken benchmark cannot be recorded.
    CLI::App& command =
        commands.add(parent, verb, description, fmt::format("opvet perf {} --baseline baseline.json {}", verb, example),
                     [given, verb, change] { return perf::edit_baseline(given->baseline, verb == "skip", change); });
    add_baseline(command, given->baseline);
    return command;
  };

  CLI::App& rename = add("rename", "Give a benchmark's stored runs a new name", "BM_old BM_new",
                         [given](perf::Baseline& baseline) { return perf::rename(baseline, given->from, given->to); });
  rename.add_option("OLD", given->from)->required();
  rename.add_option("NEW", given->to)->required();

  add("drop", "Remove benchmarks from a baseline", "'BM_gone/*'",
      [given](perf::Baseline& baseline) { return perf::drop(baseline, given->names); })
      .add_option("NAME", given->names, "* fits any text")
      ->required();

  CLI::App& skip = add(
      "skip", "Neither judge nor store benchmarks, and keep their runs", "BM_broken",
      [given](perf::Baseline& baseline) { return (given->undo ? perf::unskip : perf::skip)(baseline, given->names); });
  skip.add_option("NAME", given->names, "* fits any text")->required();
  skip.add_flag("--undo", given->undo, "Judge them again");
}

}  // namespace

void add_perf_commands(Commands& commands) {
  CLI::App& perf = *commands.root().add_subcommand("perf", "Did it get slower?");
  perf.require_subcommand(1);
  perf.footer("Example:\n  opvet perf compare 'old/bench' 'new/bench'");
  add_compare(commands, perf);
  add_gate(commands, perf);
  add_record(commands, perf);
  add_edits(commands, perf);
}

}  // namespace opvet::cli

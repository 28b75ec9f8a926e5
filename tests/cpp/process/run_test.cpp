#include "process/run.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "process/interrupt.hpp"
#include "scratch_folder.hpp"
#include "support/input_error.hpp"

namespace opvet::process {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

/// Starts a grandchild in a session of its own, and prints its id once it is there.
const std::string start_daemon = "echo $(setsid sh -c 'echo $$; exec sleep 600 >/dev/null' &)";

bool alive(const std::string& pid) { return ::kill(std::stoi(pid), 0) == 0; }

TEST(Run, GivesStatusAndBothStreams) {
  const Result result = run({.arguments = shell("echo out; echo err >&2; cat; exit 3")});
  EXPECT_EQ(result.output, "out\n");
  EXPECT_EQ(result.errors, "err\n");
  EXPECT_EQ(describe(result), "exited with status 3");
  EXPECT_FALSE(result.succeeded());
  EXPECT_GT(result.wall_seconds, 0);
  EXPECT_EQ(run({.arguments = shell("echo a; echo b >&2; echo c"), .merge_errors = true}).output, "a\nb\nc\n");
}

TEST(Run, NamesTheSignal) { EXPECT_EQ(describe(run({.arguments = shell("kill -TERM 0")})), "was killed by SIGTERM"); }

TEST(Run, CountsTheCpuTimeOfDescendants) {
  EXPECT_GT(run({.arguments = shell("head -c 20000000 /dev/zero | sha256sum")}).cpu_seconds, 0.004);
}

TEST(Run, ChangesEnvironmentFolderAndCpus) {
  const test::ScratchFolder folder;
  const Result result = run({.arguments = shell("echo $ADDED ${HOME-gone}; pwd; nproc"),
                             .environment = {{"ADDED", "a=b"}, {"HOME", {}}, {"OMP_NUM_THREADS", {}}},
                             .folder = folder.path(),
                             .cpus = {usable_cpus().back()}});
  EXPECT_EQ(result.output, "a=b gone\n" + canonical(folder.path()).string() + "\n1\n");
}

TEST(Run, SaysWhyItCannotStart) {
  const auto refused = [](const Command& command, const std::string& message) {
    EXPECT_THAT([&] { return run(command); }, ThrowsMessage<InputError>(HasSubstr(message)));
  };
  refused({.arguments = {"no-such-program"}}, "no-such-program: cannot be run: No such file");
  refused({.arguments = {"true"}, .folder = "no-such-folder"}, "no-such-folder: cannot be entered");
  refused({.arguments = {"true"}, .cpus = {1023}}, "cannot be run on CPUs 1023");
  refused({}, "is empty");
}

TEST(Run, KeepsTheStartAndEndOfLongOutput) {
  std::size_t seen = 0;
  const Result result = run(
      {.arguments = {"seq", "100000"}, .output_limit = 100, .on_output = [&](auto block) { seen += block.size(); }});
  EXPECT_TRUE(result.truncated);
  EXPECT_EQ(result.output.size(), 100);
  EXPECT_THAT(result.output, AllOf(StartsWith("1\n2\n"), EndsWith("99999\n100000\n")));
  EXPECT_EQ(seen, 588895);
}

TEST(Run, KillsADaemonThatTheCommandLeft) { EXPECT_FALSE(alive(run({.arguments = shell(start_daemon)}).output)); }

TEST(Run, TimesOutWhileOutputStreams) {
  EXPECT_EQ(run({.arguments = {"yes"}, .timeout = 0.05}).ending, Ending::timed_out);
}

TEST(Run, StopsOnRequest) {
  std::stop_source source;
  const Result result = run({.arguments = shell(start_daemon + "; sleep 600"),
                             .on_output = [&](auto) { source.request_stop(); },
                             .stop = source.get_token()});
  EXPECT_EQ(result.ending, Ending::stopped);
  EXPECT_FALSE(alive(result.output));
}

TEST(Run, KillsAllAndThrowsOnCtrlC) {
  std::string daemon;
  const auto press_ctrl_c = [&](std::string_view pid) {
    daemon = pid;
    std::raise(SIGINT);
  };
  {
    const CatchInterrupts catcher;
    EXPECT_THROW((void)run({.arguments = shell(start_daemon + "; sleep 600"), .on_output = press_ctrl_c}), Interrupted);
    EXPECT_FALSE(alive(daemon));
    EXPECT_THROW((void)run({.arguments = {"true"}}), Interrupted);
  }
  EXPECT_TRUE(run({.arguments = {"true"}}).succeeded());
}

TEST(Run, KillsAllWhenTheCallerIsKilled) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const auto tell_and_die = [&](std::string_view pid) {
    if (::write(ends[1], pid.data(), pid.size()) > 0) std::raise(SIGKILL);
  };
  EXPECT_EXIT((void)run({.arguments = shell(start_daemon + "; sleep 600"), .on_output = tell_and_die}),
              testing::KilledBySignal(SIGKILL), "");
  std::string daemon(32, '\0');
  ASSERT_GT(::read(ends[0], daemon.data(), daemon.size()), 0);
  for (int i = 0; i < 3000 && alive(daemon); ++i) ::usleep(10000);
  EXPECT_FALSE(alive(daemon));
}

TEST(Run, ServesSeveralThreads) {
  std::vector<std::jthread> threads(4);
  for (std::size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::jthread([word = std::to_string(i)] {
      for (int round = 0; round < 20; ++round) EXPECT_EQ(run({.arguments = {"echo", word}}).output, word + "\n");
    });
  }
}

}  // namespace
}  // namespace opvet::process

#include "history/run.hpp"

#include <fmt/format.h>

#include <chrono>

namespace opvet::history {
namespace {

/// 128-bit FNV-1a. Stored runs are named by it, so it must never change.
std::string digest(std::string_view bytes) {
  __extension__ using Wide = unsigned __int128;
  constexpr Wide prime = (Wide{1} << 88) + 0x13B;
  Wide hash = (Wide{0x6C62272E07BB0142} << 64) + 0x62B821756295C58D;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * prime;
  return fmt::format("{:032x}", hash);
}

}  // namespace

void add_missing(Machine& machine, const Machine& other) {
  machine.facts.insert(other.facts.begin(), other.facts.end());
  machine.versions.insert(other.versions.begin(), other.versions.end());
}

void Run::set_machine(Machine fingerprint) {
  if (!fingerprint.host.empty()) host = std::exchange(fingerprint.host, {});
  machine = detail::machine_json(fingerprint);
}

std::vector<Run> runs_in_junit(std::string_view xml, const std::string& name, const Origin& origin) {
  const std::string file = digest(xml);
  std::vector<Run> runs;
  for (JunitRun& junit : parse_junit(xml, name)) {
    if (junit.cases.empty()) continue;
    runs.push_back({.source = fmt::format("junit/{}/{}", file, runs.size()),
                    .host = junit.host,
                    .commit = origin.commit,
                    .time = junit.time.value_or(origin.now / 1000),
                    .added = origin.now,
                    .attempts = std::move(junit.cases)});
    std::optional<Machine> machine = origin.machine ? origin.machine : junit.machine;
    if (junit.machine) add_missing(*machine, *junit.machine);
    if (machine) runs.back().set_machine(std::move(*machine));
  }
  return runs;
}

std::int64_t microseconds_now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

}  // namespace opvet::history

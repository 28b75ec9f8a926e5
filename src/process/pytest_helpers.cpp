#include "process/pytest_helpers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "process/adapter.hpp"
#include "support/cache_folder.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace opvet::process {
namespace {

constexpr std::pair<std::string_view, std::string_view> helpers[] = {
#include "pytest_helpers.inc"
};

void add_event(PytestEvents& events, const std::vector<std::string_view>& fields) {
  const std::string_view kind = fields[0];
  if (kind == "collected") {
    events.collected.emplace_back(fields.at(1));
    events.words.emplace_back(fields.begin() + 2, fields.end());
  }
  if (kind == "arguments") events.arguments.assign(fields.begin() + 1, fields.end());
  if (kind == "traits") events.traits = {fields.begin() + 1, fields.end()};
  if (kind == "libraries") events.libraries = {fields.begin() + 1, fields.end()};
  if (kind == "root") events.root = fields.at(1);
  if (kind == "start") events.running.emplace_back(fields.at(1));
  if (kind == "passed" || kind == "failed" || kind == "skipped") {
    std::erase(events.running, fields.at(1));
    events.attempts.push_back({.test = std::string(fields[1]),
                               .outcome = kind == "passed"   ? Outcome::passed
                                          : kind == "failed" ? Outcome::failed
                                                             : Outcome::skipped,
                               .seconds = leading_integer(fields.at(2)).value_or(0) * 1e-6,
                               .message = std::string(fields.at(3))});
  }
}

}  // namespace

void write_pytest_helpers(const TemporaryFolder& folder) {
  for (const auto& [name, text] : helpers) folder.write(name, text);
}

std::filesystem::path lasting_pytest_helpers() {
  std::uint32_t version = 0;
  for (const auto& [name, text] : helpers) version = version * 31 + std::hash<std::string_view>()(text);
  std::filesystem::path folder = cache_folder() / fmt::format("pytest-{:08x}", version);
  for (const auto& [name, text] : helpers) {
    if (!exists(folder / name)) write_file(folder / name, text);
  }
  return folder;
}

PytestEvents take_pytest_events(const std::filesystem::path& path) {
  PytestEvents events;
  if (!exists(path)) return events;
  const std::string text = read_file(path, 1024);
  remove(path);
  std::vector<std::string_view> records = split(text, '\x1e');
  records.pop_back();  // It is empty, or was cut short.
  for (const std::string_view record : records) add_event(events, split(record, '\x1f'));
  return events;
}

}  // namespace opvet::process

#include "flaky/journal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pugixml.hpp>
#include <sstream>

#include "support/input_error.hpp"

namespace opvet::flaky {
namespace {

constexpr int version = 1;

std::uint64_t hash_of(const Conditions& c) {
  return std::hash<std::string>()(fmt::format("{} {} {} {} {} {} {} {} {}", c.tests, c.shuffled, c.twice,
                                              static_cast<int>(c.heap), c.threads.value_or(-1), c.isa.value_or(-1),
                                              c.seed.value_or(-1), c.hash_seed.value_or(-1), c.fresh));
}

void write(pugi::xml_node node, const Observation& seen) {
  node.set_name("run");
  std::string steps;
  for (const Step& step : seen.steps) steps += fmt::format("{} {:d} ", step.test, step.failed);
  node.append_attribute("steps") = steps.c_str();
  node.append_attribute("seconds") = seen.seconds;
  node.append_attribute("test-seconds") = seen.test_seconds;
  node.append_attribute("outside") = seen.outside_failure.c_str();
  if (seen.fatal) node.append_attribute("fatal") = *seen.fatal;
  for (const auto& [test, message] : seen.messages) {
    pugi::xml_node failure = node.append_child("failure");
    failure.append_attribute("test") = test;
    failure.append_attribute("message") = message.c_str();
  }
}

void write(pugi::xml_node node, const Replay& replay) {
  node.set_name("replay");
  node.append_attribute("command") = replay.command.c_str();
  node.append_attribute("reproduced") = replay.reproduced;
}

/// Nothing if it speaks of a test that the suite does not have.
std::optional<Observation> read_observation(pugi::xml_node node, std::size_t test_count) {
  Observation seen{.outside_failure = node.attribute("outside").value(),
                   .seconds = node.attribute("seconds").as_double(),
                   .test_seconds = node.attribute("test-seconds").as_double()};
  if (node.attribute("fatal")) seen.fatal = node.attribute("fatal").as_int();
  for (const pugi::xml_node failure : node.children("failure")) {
    if (failure.attribute("test").as_uint() >= test_count) return {};
    seen.messages[failure.attribute("test").as_int()] = failure.attribute("message").value();
  }
  std::istringstream steps(node.attribute("steps").value());
  for (Step step{}; steps >> step.test >> step.failed;) {
    if (static_cast<std::size_t>(step.test) >= test_count || (step.failed && !seen.messages.contains(step.test)))
      return {};
    seen.steps.push_back(step);
  }
  return seen;
}

}  // namespace

std::size_t Journal::load(std::string_view text, std::string_view stamp, const std::string& source) {
  const char* damaged = "is damaged; delete it, or give --restart, to search anew";
  pugi::xml_document document;
  if (!document.load_buffer(text.data(), text.size())) throw InputError(source, damaged);
  const pugi::xml_node root = document.child("journal");
  if (root.attribute("version").as_int() > version)
    throw InputError(source, "was written by a newer opvet; give --restart to search anew");
  if (root.attribute("stamp").value() != stamp) return 0;
  seed_ = root.attribute("seed").as_ullong();
  traits_.start_seconds = root.attribute("start-seconds").as_double();
  std::size_t runs = 0;
  for (const pugi::xml_node node : root.children()) {
    Entry& entry = entries_.emplace_back(Entry{node.attribute("question").as_ullong()});
    if (std::string_view(node.name()) == "replay") {
      entry.answer = Replay{node.attribute("command").value(), node.attribute("reproduced").as_bool()};
      continue;
    }
    std::optional<Observation> seen = read_observation(node, traits_.tests.size());
    if (!seen) throw InputError(source, damaged);
    entry.answer = std::move(*seen);
    ++runs;
  }
  return runs;
}

std::string Journal::save(std::string_view stamp) const {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("journal");
  root.append_attribute("version") = version;
  root.append_attribute("stamp") = std::string(stamp).c_str();
  root.append_attribute("seed") = seed_;
  root.append_attribute("start-seconds") = traits_.start_seconds;
  for (const Entry& entry : entries_) {
    pugi::xml_node node = root.append_child(pugi::node_element);
    node.append_attribute("question") = entry.question;
    std::visit([&](const auto& answer) { write(node, answer); }, entry.answer);
  }
  std::ostringstream text;
  document.save(text);
  return text.str();
}

template <class Answer>
const Answer* Journal::recall(const Conditions& conditions) {
  if (closed_ || next_ == entries_.size()) return nullptr;
  const Answer* answer =
      entries_[next_].question == hash_of(conditions) ? std::get_if<Answer>(&entries_[next_].answer) : nullptr;
  if (answer != nullptr)
    ++next_;
  else
    entries_.resize(next_);
  return answer;
}

void Journal::record(const Conditions& conditions, std::variant<Observation, Replay> answer) {
  if (closed_) return;
  entries_.push_back({hash_of(conditions), std::move(answer)});
  next_ = entries_.size();
}

std::vector<Observation> Journal::run(std::span<const Conditions> runs) {
  std::vector<Observation> observations;
  while (const Observation* seen = runs.empty() ? nullptr : recall<Observation>(runs[0])) {
    observations.push_back(*seen);
    runs = runs.subspan(1);
  }
  if (runs.empty()) return observations;
  for (Observation& seen : runner_.run(runs)) {
    record(runs[0], seen);
    runs = runs.subspan(1);
    observations.push_back(std::move(seen));
  }
  return observations;
}

Replay Journal::replay(const Conditions& conditions, std::optional<Test> victim, int tries) {
  if (const auto* known = recall<Replay>(conditions)) return *known;
  Replay replay = runner_.replay(conditions, victim, tries);
  record(conditions, replay);
  return replay;
}

void Journal::wrap_up() {
  closed_ = true;
  runner_.wrap_up();
}

}  // namespace opvet::flaky

#include "check/plan/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <mutex>

#include "check/problem/misuse.hpp"
#include "opvet/detail/replay.hpp"
#include "support/text.hpp"

namespace opvet::vetting {
namespace {

std::mutex command_mutex;
std::string given_command;
std::string given_argument;

std::string own_command_line() {
  std::ifstream file("/proc/self/cmdline");
  std::vector<std::string> words;
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return shell_join(words);
}

/// FNV-1a, cut to 15 bits.
std::uint64_t digest(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char letter : text) hash = (hash ^ letter) * 16777619U;
  return (hash ^ hash >> 15) & 0x7FFF;
}

/// Tells checks apart, so that the others in a program run in full while one case is replayed.
std::uint64_t identity(const Problem& problem, std::size_t build) {
  std::string text = fmt::format("{} {} {} {} {}", problem.options.name, problem.job.signature, problem.inputs.size(),
                                 name(problem.builds[build].dtype), problem.options.cases.size());
  for (const Axis& axis : problem.axes) text += fmt::format(" {} {}", axis.name, axis.values.size());
  return digest(text);
}

/// Three bits a digit, low ones first; the fourth says that more follow.
void append_number(std::string& token, std::uint64_t number) {
  for (; number >= 8; number >>= 3) token += fmt::format("{:x}", 8 | (number & 7));
  token += fmt::format("{:x}", number);
}

std::vector<std::uint64_t> read_numbers(std::string_view token) {
  std::vector<std::uint64_t> numbers = {0};
  int shift = 0;
  for (const char& letter : token) {
    std::uint64_t digit = 0;
    if (std::from_chars(&letter, &letter + 1, digit, 16).ec != std::errc() || shift > 48) return {};
    numbers.back() |= (digit & 7) << shift;
    shift = digit >= 8 ? shift + 3 : 0;
    if (digit < 8) numbers.push_back(0);
  }
  numbers.pop_back();
  return numbers;
}

/// Calls `field` with each number of the case, in the token's order.
template <class Field>
void for_each_number(Case& of, Field field) {
  for (std::int64_t& size : of.point.sizes) field(size);
  for (int& choice : of.point.choices) field(choice);
  for (Layout& layout : of.layouts) {
    field(layout.kind);
    if (layout.kind == Layout::broadcast || layout.kind == Layout::huge) field(layout.axis);
  }
  field(of.family);
  field(of.at_end);
  field(of.probe);
  field(of.variation);
  field(of.listed);
  field(of.seed);
}

std::string check_digits(std::string_view body) { return fmt::format("{:03x}", digest(body) & 0xFFF); }

}  // namespace

std::string encode_case(const Problem& problem, const Case& of) {
  std::string token;
  append_number(token, identity(problem, of.build));
  Case copy = of;
  for_each_number(copy, [&](auto number) { append_number(token, static_cast<std::uint64_t>(number)); });
  return token + check_digits(token);
}

std::optional<Case> decode_case(const Problem& problem, std::string_view token) {
  const std::string_view body = token.substr(0, std::max<std::size_t>(token.size(), 3) - 3);
  const std::vector<std::uint64_t> numbers = read_numbers(body);
  require(!numbers.empty() && token.substr(body.size()) == check_digits(body),
          "OPVET_CASE={} is not a case: copy it whole from a replay line", printable(token));
  for (std::size_t build = 0; build < problem.builds.size(); ++build) {
    if (numbers[0] != identity(problem, build)) continue;
    Case found{.build = build};
    found.point = {std::vector<std::int64_t>(problem.dimensions.size()), std::vector<int>(problem.axes.size())};
    found.layouts.resize(problem.inputs.size() + problem.outputs.size());
    std::size_t next = 1;
    for_each_number(found, [&]<class T>(T& number) {
      number = static_cast<T>(next < numbers.size() ? numbers[next] : 0);
      ++next;
    });
    if (next == numbers.size()) return found;
  }
  return std::nullopt;
}

std::string replay_line(const Problem& problem, const Case& of) {
  static const std::string own_command = own_command_line();
  const std::scoped_lock lock(command_mutex);
  const std::string& command = given_command.empty() ? own_command : given_command;
  const std::string argument = given_argument.empty() ? "" : " " + shell_quote(given_argument);
  return fmt::format("OPVET_CASE={} {}{}", encode_case(problem, of), command,
                     command.ends_with(argument) ? "" : argument);
}

void set_replay_command(std::string command) {
  const std::scoped_lock lock(command_mutex);
  given_command = std::move(command);
}

}  // namespace opvet::vetting

void opvet::detail::set_replay_argument(std::string argument) {
  const std::scoped_lock lock(vetting::command_mutex);
  vetting::given_argument = std::move(argument);
}

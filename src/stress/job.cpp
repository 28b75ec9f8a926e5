#include "stress/job.hpp"

#include <fmt/format.h>

#include <random>

#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::stress {

Shard Shard::parse(std::string_view text) {
  const auto number = [](std::string_view digits) { return parse_whole<int>(digits).value_or(0); };
  const std::vector<std::string_view> parts = split(text, '/');
  const Shard shard{number(parts.front()), number(parts.back())};
  if (parts.size() != 2 || shard.index < 1 || shard.index > shard.count) {
    throw InputError("--shard", fmt::format("needs I/N with I from 1 to N, such as 2/4, and got \"{}\"", text));
  }
  return shard;
}

std::string fresh_batch() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

}  // namespace opvet::stress

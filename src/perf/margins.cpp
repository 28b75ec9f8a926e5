#include "perf/margins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "support/text.hpp"

namespace opvet::perf {

bool matches(std::string_view pattern, std::string_view name) {
  const std::vector<std::string_view> pieces = split(pattern, '*');
  if (pieces.size() == 1) return pattern == name;
  if (!name.starts_with(pieces.front())) return false;
  name.remove_prefix(pieces.front().size());
  for (std::size_t i = 1; i + 1 < pieces.size(); ++i) {
    const std::size_t place = name.find(pieces[i]);
    if (place == std::string_view::npos) return false;
    name.remove_prefix(place + pieces[i].size());
  }
  return name.ends_with(pieces.back());
}

std::optional<double> margin_for(std::span<const Margin> margins, std::string_view name) {
  const auto found = std::find_if(margins.rbegin(), margins.rend(),
                                  [&](const Margin& margin) { return matches(margin.pattern, name); });
  return found == margins.rend() ? std::nullopt : std::optional(found->fraction);
}

void require_positive(double value, std::string_view what) {
  if (!std::isfinite(value) || value <= 0) {
    throw std::invalid_argument(fmt::format("{} must be finite and above zero, not {}", what, value));
  }
}

void check_margins(std::span<const Margin> margins, std::span<const std::string> names) {
  for (const Margin& margin : margins) {
    require_positive(margin.fraction, "a margin");
    if (std::ranges::none_of(names, [&](const std::string& name) { return matches(margin.pattern, name); })) {
      throw std::invalid_argument(fmt::format("the margin for '{}' fits no benchmark; their names are like '{}'",
                                              margin.pattern, names.empty() ? "" : names.front()));
    }
  }
}

}  // namespace opvet::perf

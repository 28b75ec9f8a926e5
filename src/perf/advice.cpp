#include "perf/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace opvet::perf {
namespace {

std::string edit(std::string_view verb, const std::string& baseline, const std::vector<std::string>& names) {
  const bool like_option = std::ranges::any_of(names, [](const std::string& name) { return name.starts_with('-'); });
  return fmt::format("opvet perf {} --baseline {} {}{}", verb, shell_quote(baseline), like_option ? "-- " : "",
                     shell_join(names));
}

}  // namespace

std::string Advice::record() const {
  return fmt::format("opvet perf record {} --baseline {}", shell_join(inputs), shell_quote(baseline));
}

std::string Advice::update() const {
  return fmt::format("opvet perf gate {} --baseline {} --update", shell_join(inputs), shell_quote(baseline));
}

std::string Advice::accept(std::string_view name) const { return record() + " --accept=" + shell_quote(name); }

std::string Advice::rename(std::string_view from, std::string_view to) const {
  return edit("rename", baseline, {std::string(from), std::string(to)});
}

std::string Advice::drop(std::string_view name) const { return edit("drop", baseline, {std::string(name)}); }
std::string Advice::skip(std::string_view name) const { return edit("skip", baseline, {std::string(name)}); }

}  // namespace opvet::perf

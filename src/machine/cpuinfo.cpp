#include "machine/cpuinfo.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "machine/features.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"
#include "support/words.hpp"

namespace opvet {
namespace {

struct Row {
  std::string key;  ///< In lower case.
  std::string value;
};

bool lists_features(const Row& row) { return row.key == "flags" || row.key == "features"; }

bool holds_only_names(std::string_view text) {
  return lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_ \t") == std::string::npos;
}

/// Without what copying from a terminal or a web page adds: colour codes, no-break spaces and carriage returns.
std::string plain_text(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("\x1b[")) {
      length = std::min(text.find_first_not_of("0123456789;", 2), text.size() - 1) + 1;
    } else if (text.starts_with("\xC2\xA0")) {
      length = 2;
      plain += ' ';
    } else {
      plain += text[0] == '\r' ? '\n' : text[0];
    }
    text.remove_prefix(length);
  }
  return plain;
}

/// The features may go on over further lines, as when lscpu wraps them for a terminal.
std::vector<Row> read_rows(std::string_view text) {
  const std::string lines = plain_text(text);
  std::vector<Row> rows;
  for (const std::string_view line : split(lines, '\n')) {
    if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      rows.push_back({lower(trim(line.substr(0, colon))), std::string(trim(line.substr(colon + 1)))});
    } else if (!rows.empty() && lists_features(rows.back()) && holds_only_names(line)) {
      rows.back().value.append(" ").append(line);
    }
  }
  return rows;
}

std::string first(const std::vector<Row>& rows, std::string_view key) {
  const auto found = std::ranges::find(rows, key, &Row::key);
  return found == rows.end() ? "" : found->value;
}

std::set<std::string, std::less<>> common_features(const std::vector<Row>& rows) {
  std::set<std::string, std::less<>> common;
  const Row* previous = nullptr;
  for (const Row& row : rows) {
    if (!lists_features(row) || (previous != nullptr && previous->value == row.value)) continue;
    const std::string text = lower(row.value);
    std::set<std::string, std::less<>> own;
    for (const std::string_view name : words(text)) {
      if (previous == nullptr || common.contains(name)) own.emplace(name);
    }
    common = std::move(own);
    previous = &row;
  }
  return common;
}

std::string model(const std::vector<Row>& rows) {
  const std::string part = first(rows, "cpu part");
  if (part.empty()) return first(rows, "model name");
  return arm_model(std::strtoul(first(rows, "cpu implementer").c_str(), nullptr, 16),
                   std::strtoul(part.c_str(), nullptr, 16));
}

/// A saved file often holds one processor's block only, which still tells how many share its package.
int cores(const std::vector<Row>& rows) {
  const auto number = [&](std::string_view key) { return std::strtol(first(rows, key).c_str(), nullptr, 10); };
  const long blocks = std::ranges::count(rows, "processor", &Row::key);
  return static_cast<int>(std::min(std::max({number("cpu(s)"), number("siblings"), blocks}), 1L << 20));
}

}  // namespace

Machine parse_cpuinfo(std::string_view text, const std::string& source) {
  const std::vector<Row> rows = read_rows(text);
  Machine machine{.cpu = model(rows), .cores = cores(rows), .features = common_features(rows)};
  if (machine.cpu.empty() && machine.features.empty()) {
    throw InputError(source,
                     "is neither a fingerprint from `opvet env --save` nor /proc/cpuinfo or English lscpu text");
  }
  if (machine.features.empty()) throw InputError(source, "lists no CPU features: it needs its Flags or Features line");
  if (machine.cpu.empty()) throw InputError(source, "names no CPU: it needs its Model name or CPU part line");
  if (const auto odd = std::ranges::find_if_not(machine.features, holds_only_names); odd != machine.features.end()) {
    throw InputError(source, "lists \"" + *odd + "\" among its CPU features, and that is no feature's name");
  }
  machine.arch = lower(first(rows, "architecture"));
  if (machine.arch.empty() && machine.features.contains("asimd")) machine.arch = "aarch64";
  if (machine.arch.empty() && machine.features.contains("sse2")) machine.arch = "x86_64";
  return machine;
}

}  // namespace opvet

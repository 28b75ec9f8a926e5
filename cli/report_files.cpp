#include "report_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "report/findings.hpp"
#include "support/file.hpp"
#include "support/input_error.hpp"

namespace opvet::cli {
namespace {

namespace fs = std::filesystem;

bool is_output(std::string_view path) { return path == "-" || path == "/dev/stdout"; }

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code unused;
  if (fs::exists(a, unused)) return fs::is_regular_file(a, unused) && fs::equivalent(a, b, unused);
  return fs::absolute(a, unused).lexically_normal() == fs::absolute(b, unused).lexically_normal();
}

/// With "--name=value" as two words.
std::vector<std::string_view> separate_values(std::span<const std::string_view> arguments) {
  std::vector<std::string_view> words;
  for (const std::string_view word : arguments) {
    const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string_view::npos;
    words.push_back(word.substr(0, equals));
    if (equals != std::string_view::npos) words.push_back(word.substr(equals + 1));
  }
  return words;
}

std::string objection_to(std::span<const std::string_view> words, std::size_t at) {
  if (at == words.size() || words[at].empty() || words[at].starts_with("--")) return "needs the name of a file";
  const std::string_view path = words[at];
  for (std::size_t other = 0; other < words.size(); ++other) {
    if (other == at) continue;
    if (is_output(path) && (words[other] == "--json" || is_output(words[other]))) {
      return "cannot share standard output with another format";
    }
    if (!is_output(path) && is_same_file(path, words[other])) {
      return fmt::format("would replace {}, which the command also uses", path);
    }
  }
  return "";
}

bool holds_other_data(const fs::path& path, const Format& format) {
  std::error_code unused;
  if (!fs::is_regular_file(path, unused) || fs::is_empty(path, unused)) return false;
  std::string start(512, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(format.signature) == std::string::npos;
}

}  // namespace

ReportFiles::ReportFiles(std::span<const std::string_view> arguments) {
  const std::vector<std::string_view> words = separate_values(arguments);
  for (std::size_t at = 1; at <= words.size(); ++at) {
    for (const Format* format : file_formats) {
      if (!words[at - 1].starts_with("--") || words[at - 1].substr(2) != format->name) continue;
      requests_.push_back({format, std::string(at < words.size() ? words[at] : ""), objection_to(words, at)});
    }
  }
}

void ReportFiles::validate() const {
  for (const Request& request : requests_) {
    if (!request.objection.empty()) throw InputError(fmt::format("--{}", request.format->name), request.objection);
  }
}

bool ReportFiles::takes_output() const {
  return std::ranges::any_of(requests_, [](const Request& r) { return r.objection.empty() && is_output(r.path); });
}

void ReportFiles::write(Report& report, bool understood) const {
  std::vector<Finding> failures;
  for (const auto& [format, path, objection] : requests_) {
    if (!objection.empty()) continue;
    try {
      if (is_output(path)) {
        std::cout << format->document(report);
      } else if (understood || !holds_other_data(path, *format)) {
        write_file(path, format->document(report));
      }
    } catch (const InputError& error) {
      failures.push_back(invalid_finding(error.subject, error.cause));
    } catch (const std::bad_alloc&) {
      failures.push_back(invalid_finding(path, "cannot be written: out of memory"));
    }
  }
  if (failures.empty()) return;
  report.summary = fmt::format("{} was not written; the verdict was {}{}{}", failures[0].subject,
                               shouted(report.verdict), report.summary.empty() ? "" : ": ", report.summary);
  report.details.push_back({"judged", name(report.verdict)});
  report.verdict = Verdict::invalid;
  report.findings.insert(report.findings.end(), failures.begin(), failures.end());
}

}  // namespace opvet::cli

#include <fmt/format.h>

#include <pugixml.hpp>

#include "formats/benchmarks/readers.hpp"
#include "formats/benchmarks/units.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::perf {
namespace {

constexpr int depth_limit = 100;

Reading read_benchmark(pugi::xml_node node, const std::string& scope) {
  Reading reading{.name = scope + node.attribute("name").value(), .unit = "s"};
  if (const pugi::xml_node failed = node.child("failed")) {
    reading.problem = fmt::format("it failed: {}", failed.attribute("message").value());
  } else if (const auto nanoseconds = parse_number(node.child("mean").attribute("value").value())) {
    reading.value = *nanoseconds * 1e-9;
  }
  return reading;
}

/// A benchmark's name is unique only within its test case and sections, so they are part of it.
void collect(pugi::xml_node parent, const std::string& scope, int depth, const std::string& source,
             std::vector<Reading>& readings) {
  if (depth > depth_limit) throw InputError(source, fmt::format("nests sections deeper than {}", depth_limit));
  for (const pugi::xml_node node : parent.children()) {
    const std::string_view tag = node.name();
    if (tag == "BenchmarkResults") {
      readings.push_back(read_benchmark(node, scope));
    } else if (tag == "TestCase" || tag == "Section") {
      collect(node, scope + node.attribute("name").value() + " / ", depth + 1, source, readings);
    } else if (tag == "Catch2TestRun" || tag == "Catch" || tag == "Group") {
      collect(node, scope, depth + 1, source, readings);
    }
  }
}

}  // namespace

std::vector<Reading> read_catch2(std::string_view xml, const std::string& source) {
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(xml.data(), xml.size()); !parsed) {
    throw InputError(
        source, fmt::format("is cut short or is not XML: {} at byte {}", lower(parsed.description()), parsed.offset));
  }
  if (const std::string_view root = document.document_element().name(); !root.starts_with("Catch")) {
    throw InputError(source, fmt::format("is not from Catch2's XML reporter: its root is <{}>", root));
  }
  std::vector<Reading> readings;
  collect(document, "", 0, source, readings);
  return readings;
}

}  // namespace opvet::perf

#include "report/figure_json.hpp"

#include <fmt/format.h>
#include <rapidjson/writer.h>

#include <cmath>

#include "opvet/figure.hpp"
#include "support/json_memory.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

/// Writes each struct as the list of its members, which keeps 10,000 rows small.
class Printer {
 public:
  explicit Printer(JsonBuffer& buffer) : out_(buffer) {}

  void operator()(const HeatMap& map) { list("heatMap", map.across, map.down, map.cells); }
  void operator()(const Histogram& histogram) { list("histogram", histogram.across, histogram.bins); }
  void operator()(const Grid& grid) { list("grid", grid.across, grid.columns, grid.rows); }
  void operator()(const Intervals& intervals) {
    list("intervals", intervals.scale == Intervals::Scale::ratio ? "ratio" : "share", intervals.rows);
  }

 private:
  void list(const auto&... members) {
    out_.StartArray();
    (write(members), ...);
    out_.EndArray();
  }

  void write(const HeatMap::Axis& axis) { list(axis.title, axis.length, axis.step); }
  void write(const Counts& counts) { list(counts.passed, counts.failed, counts.skipped); }
  void write(const Histogram::Bin& bin) { list(bin.label, bin.counts); }
  void write(const Grid::Row& row) { list(row.group, row.label, row.cells); }
  void write(const Intervals::Row& row) {
    list(row.label, row.text, name(row.verdict), row.estimate, row.low, row.high, row.limit.value_or(NAN), row.history);
  }

  template <class T>
  void write(const std::vector<T>& values) {
    out_.StartArray();
    for (const T& value : values) write(value);
    out_.EndArray();
  }

  void write(std::string_view raw) {
    const std::string text = printable(raw);
    out_.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  }

  void write(std::int64_t count) { out_.Int64(count); }

  /// NaN is null, and an infinity is a number too large for a double, which JSON.parse makes infinite again.
  void write(std::floating_point auto number) {
    const std::string text = std::isnan(number)   ? "null"
                             : std::isinf(number) ? (number > 0 ? "1e999" : "-1e999")
                                                  : fmt::format("{:.5g}", number);
    out_.RawValue(text.data(), text.size(), rapidjson::kNumberType);
  }

  rapidjson::Writer<JsonBuffer> out_;
};

}  // namespace

std::string to_json(const Figure& figure) {
  JsonBuffer buffer;
  std::visit(Printer(buffer), figure.data);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace opvet

#include "report/json.hpp"

#include <rapidjson/prettywriter.h>

#include <cmath>

#include "opvet/report.hpp"
#include "support/json_memory.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

/// Rises when a key of the Report's JSON changes its meaning or goes away.
constexpr int schema = 1;

struct Printer {
  rapidjson::PrettyWriter<JsonBuffer>& out;

  void operator()(std::monostate /*null*/) const { out.Null(); }
  void operator()(bool value) const { out.Bool(value); }
  void operator()(std::int64_t value) const { out.Int64(value); }
  void operator()(std::uint64_t value) const { out.Uint64(value); }
  void operator()(double value) const {
    if (std::isfinite(value)) {
      out.Double(value);
    } else {
      out.String(std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
    }
  }
  void operator()(const std::string& value) const {
    const std::string text = valid_utf8(value);
    out.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  }
  void operator()(const Value::List& values) const {
    out.StartArray();
    for (const Value& value : values) std::visit(*this, value.variant());
    out.EndArray();
  }
  void operator()(const Details& fields) const {
    out.StartObject();
    for (const Field& field : fields) {
      (*this)(field.key);
      std::visit(*this, field.value.variant());
    }
    out.EndObject();
  }
};

Value or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

Details joined(Details fields, const Details& details, const std::vector<Note>& notes) {
  fields.insert(fields.end(), details.begin(), details.end());
  Value::List rows;
  for (const Note& note : notes) rows.emplace_back(Details{{"label", note.label}, {"text", note.text}});
  fields.push_back({"notes", std::move(rows)});
  return fields;
}

}  // namespace

std::string to_json(const Value& value) {
  JsonBuffer buffer;
  rapidjson::PrettyWriter<JsonBuffer> writer(buffer);
  writer.SetIndent(' ', 2);
  writer.SetFormatOptions(rapidjson::kFormatSingleLineArray);
  std::visit(Printer{writer}, value.variant());
  return {buffer.GetString(), buffer.GetSize()};
}

std::string to_json(const Report& report) {
  Value::List findings;
  for (const Finding& finding : report.findings) {
    findings.emplace_back(joined({{"kind", finding.kind},
                                  {"subject", finding.subject},
                                  {"message", finding.message},
                                  {"verdict", name(finding.verdict)},
                                  {"replay", or_null(finding.replay)}},
                                 finding.details, finding.notes));
  }
  Details head = {{"schema", schema},
                  {"verdict", name(report.verdict)},
                  {"subject", report.subject},
                  {"summary", report.summary},
                  {"machine", or_null(report.machine)}};
  head.push_back({"findings", std::move(findings)});
  return to_json(Value(joined(std::move(head), report.details, report.notes)));
}

}  // namespace opvet

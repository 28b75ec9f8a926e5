#include "perf/baseline.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <rapidjson/prettywriter.h>
#include <sys/file.h>

#include <array>
#include <charconv>
#include <cmath>

#include "formats/benchmarks/readers.hpp"
#include "formats/benchmarks/units.hpp"
#include "support/folders.hpp"
#include "support/input_error.hpp"
#include "support/json_memory.hpp"

namespace opvet::perf {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view format_name = "opvet perf baseline";
constexpr int version = 1;

std::vector<double> measurements(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value) || value <= 0; });
  return values;
}

double stated_noise(double value) { return std::isfinite(value) && value > 0 ? value : 0; }

Baseline import_mean_and_sigma(Json root) {
  Baseline baseline{.metric = std::string(real_time), .imported = true};
  Suite& suite = baseline.machines[std::string(shared_class)];
  for (const auto& [name, entry] : root.members()) {
    if (!entry.is_object()) continue;
    const double mean = entry["mean"].number();
    suite[std::string(name)] = {.unit = "s",
                                .pinned = measurements({mean}),
                                .runs = measurements({mean}),
                                .stated_noise = stated_noise(entry["sigma"].number() / mean)};
  }
  return baseline;
}

Suite read_suite(Json members, const std::string& source) {
  Suite suite;
  for (const auto& [name, entry] : members.members()) {
    Series series = {.unit = std::string(entry["unit"].text()),
                     .pinned = measurements(entry["pinned"].numbers()),
                     .runs = measurements(entry["runs"].numbers()),
                     .held = measurements(entry["held"].numbers()),
                     .stated_noise = stated_noise(entry["stated_noise"].number())};
    if (!suite.try_emplace(std::string(name), std::move(series)).second) {
      throw InputError(source, fmt::format("holds {} twice for one machine; keep one of the entries", name));
    }
  }
  return suite;
}

class Writer {
 public:
  std::string print(const Baseline& baseline) {
    out_.SetIndent(' ', 1);
    out_.StartObject();
    field("format", format_name);
    out_.Key("version");
    out_.Int(version);
    field("metric", baseline.metric);
    out_.Key("higher_is_better");
    out_.Bool(baseline.higher_is_better);
    out_.Key("skipped");
    out_.StartArray();
    for (const std::string& pattern : baseline.skipped) text(pattern);
    out_.EndArray();
    out_.Key("machines");
    print(baseline.machines);
    out_.EndObject();
    buffer_.Put('\n');
    return {buffer_.GetString(), buffer_.GetSize()};
  }

 private:
  void text(std::string_view value) { out_.String(value.data(), rapidjson::SizeType(value.size())); }

  void field(std::string_view key, std::string_view value) {
    text(key);
    text(value);
  }

  /// Seven digits are far finer than any noise, and print the same after being read back.
  static void append(std::string& line, double value) {
    std::array<char, 32> digits;
    line.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, 7).ptr);
  }

  void field(std::string_view key, const std::vector<double>& values) {
    if (values.empty()) return;
    std::string line = "[";
    for (const double value : values) {
      if (line.size() > 1) line += ", ";
      append(line, value);
    }
    line += ']';
    text(key);
    out_.RawValue(line.data(), line.size(), rapidjson::kArrayType);
  }

  void print(const Series& series) {
    out_.StartObject();
    field("unit", series.unit);
    if (series.stated_noise > 0) {
      std::string number;
      append(number, series.stated_noise);
      out_.Key("stated_noise");
      out_.RawValue(number.data(), number.size(), rapidjson::kNumberType);
    }
    field("pinned", series.pinned);
    field("held", series.held);
    field("runs", series.runs);
    out_.EndObject();
  }

  template <class T>
  void print(const std::map<std::string, T>& members) {
    out_.StartObject();
    for (const auto& [name, member] : members) {
      text(name);
      print(member);
    }
    out_.EndObject();
  }

  JsonBuffer buffer_;
  rapidjson::PrettyWriter<JsonBuffer> out_{buffer_};
};

}  // namespace

int Baseline::sign(const Series& series) const {
  return higher_is_better || more_is_better(series.unit, metric) ? -1 : 1;
}

Baseline parse_baseline(std::string_view bytes, const std::string& source) {
  const JsonDocument document(bytes, source);
  const Json root = document.root();
  if (root["format"].text() != format_name) {
    if (is_mean_and_sigma(root)) return import_mean_and_sigma(root);
    throw InputError(source,
                     "is not a baseline. To make one from results, run: opvet perf record RESULT --baseline FILE");
  }
  if (const double found = root["version"].number(); found != version) {
    throw InputError(source, fmt::format("is a baseline of version {}, and this opvet reads version {}; upgrade opvet",
                                         found, version));
  }
  if (!root["machines"].is_object()) throw InputError(source, "is a damaged baseline: it has no table 'machines'");
  Baseline baseline{.metric = std::string(root["metric"].text()),
                    .higher_is_better = root["higher_is_better"].is_true()};
  for (const Json pattern : root["skipped"].items()) baseline.skipped.emplace(pattern.text());
  for (const auto& [machine, suite] : root["machines"].members()) {
    if (!suite.is_object() || !baseline.machines.try_emplace(std::string(machine), read_suite(suite, source)).second) {
      throw InputError(source, fmt::format("is a damaged baseline: '{}' must be one table of benchmarks", machine));
    }
  }
  return baseline;
}

std::string to_json(const Baseline& baseline) { return Writer().print(baseline); }

std::optional<Baseline> load_baseline(const fs::path& path) {
  std::error_code unused;  // Any other trouble is reported by read_file.
  if (fs::status(path, unused).type() == fs::file_type::not_found) return std::nullopt;
  return parse_baseline(read_file(path, file_limit_mib), path);
}

// The folder is what is locked: the file is replaced at each write, and a lock file would be left lying in a checkout.
BaselineLock::BaselineLock(const fs::path& path) {
  std::error_code unused;
  fs::path file = fs::weakly_canonical(fs::absolute(path, unused), unused);
  if (file.empty()) file = fs::absolute(path, unused);
  make_folders_for(file, path);
  folder_ = Descriptor(::open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  while (!folder_ || ::flock(folder_.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw_file_error(path, "locked");
  }
}

// Closing is not enough: a child that another thread has forked meanwhile would hold the lock for as long as it lives.
BaselineLock::~BaselineLock() { ::flock(folder_.get(), LOCK_UN); }

}  // namespace opvet::perf

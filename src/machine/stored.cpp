#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <tuple>

#include "machine/cpuinfo.hpp"
#include "machine/fingerprint.hpp"
#include "report/json.hpp"
#include "support/environment.hpp"
#include "support/file.hpp"
#include "support/input_error.hpp"
#include "support/json_document.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

using Kind = JsonNode::Kind;

constexpr int format_version = 1;
constexpr std::size_t limit_mib = 16;

Details to_fields(const Machine::Texts& texts) {
  Details fields;
  for (const auto& [key, text] : texts) fields.push_back({key, text});
  return fields;
}

/// Reads the members of one JSON object. A missing member is empty; one of the wrong type is an error.
struct Reader {
  Json object;
  const std::string& source;

  void require(bool holds, std::string_view key) const {
    if (!holds) throw InputError(source, fmt::format("the fingerprint's \"{}\" has the wrong type", key));
  }
  Json as(Kind kind, Json value, std::string_view key) const {
    require(!value || value.is(Kind::null) || value.is(kind), key);
    return value;
  }
  Json get(Kind kind, std::string_view key) const { return as(kind, object[key], key); }
  std::string text(std::string_view key) const { return std::string(get(Kind::string, key).text()); }
  int number(std::string_view key) const {
    const double value = parse_number(get(Kind::number, key).text()).value_or(0);
    require(value >= 0 && value < 1e9, key);
    return static_cast<int>(value);
  }
  Machine::Texts texts(std::string_view key) const {
    Machine::Texts texts;
    for (const auto& [name, value] : get(Kind::object, key).members()) {
      texts[std::string(name)] = as(Kind::string, value, key).text();
    }
    return texts;
  }
};

Gpu read_gpu(const Reader& reader) {
  const double capability = parse_number(reader.text("compute_capability")).value_or(0);
  reader.require(capability >= 0 && capability < 1000, "compute_capability");
  return {reader.text("name"), static_cast<int>(std::lround(capability * 10))};
}

Machine parse_stored(std::string_view text, const std::string& source) {
  const JsonDocument document(text, source);
  const Reader reader{document.root(), source};
  const int version = reader.number("opvet_machine");
  if (version < 1) throw InputError(source, "is JSON, but not a fingerprint; write one with `opvet env --save FILE`");
  if (version > format_version) {
    throw InputError(source, fmt::format("has fingerprint version {}, and this opvet reads up to {}; upgrade opvet",
                                         version, format_version));
  }
  Machine machine{.host = reader.text("host"),
                  .arch = reader.text("arch"),
                  .cpu = reader.text("cpu"),
                  .cores = reader.number("cores"),
                  .os = reader.text("os"),
                  .kernel = reader.text("kernel"),
                  .libc = reader.text("libc"),
                  .gpu_driver = reader.text("gpu_driver"),
                  .settings = reader.texts("settings"),
                  .versions = reader.texts("versions"),
                  .facts = reader.texts("facts")};
  for (const Json feature : reader.get(Kind::list, "features").items()) {
    machine.features.emplace(reader.as(Kind::string, feature, "features").text());
  }
  for (const Json gpu : reader.get(Kind::list, "gpus").items()) {
    machine.gpus.push_back(read_gpu({reader.as(Kind::object, gpu, "gpus"), source}));
  }
  if (machine.cpu.empty()) throw InputError(source, "the fingerprint names no \"cpu\"");
  return machine;
}

}  // namespace

Details to_details(const Machine& machine) {
  Value::List gpus;
  for (const Gpu& gpu : machine.gpus) {
    gpus.emplace_back(
        Details{{"name", gpu.name}, {"compute_capability", compute_capability_text(gpu.compute_capability)}});
  }
  return {{"opvet_machine", format_version},
          {"host", machine.host},
          {"arch", machine.arch},
          {"cpu", machine.cpu},
          {"cores", machine.cores},
          {"features", Value::List(machine.features.begin(), machine.features.end())},
          {"os", machine.os},
          {"kernel", machine.kernel},
          {"libc", machine.libc},
          {"gpus", std::move(gpus)},
          {"gpu_driver", machine.gpu_driver},
          {"settings", to_fields(machine.settings)},
          {"versions", to_fields(machine.versions)},
          {"facts", to_fields(machine.facts)}};
}

std::string detail::machine_json(const Machine& machine) {
  // Line breaks inside JSON strings are escaped, so every real one is layout.
  const std::string indented = to_json(Value(to_details(machine)));
  std::string line;
  for (const std::string_view piece : split(indented, '\n')) line += trim(piece);
  return line;
}

Machine parse_machine(std::string_view text, const std::string& source) {
  text = without_byte_order_mark(text);
  return trim(text).starts_with('{') ? parse_stored(text, source) : parse_cpuinfo(text, source);
}

bool detail::under_stress() { return !environment(machine_file_variable).empty(); }

void detail::tell_stress(const Machine& machine) {
  const std::string path = environment(machine_file_variable);
  if (path.empty()) return;
  // Not write_file: this must neither wait for the disk nor fail a test. Appending keeps writers from mixing.
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const std::string line = machine_json(machine) + '\n';
  if (file) std::ignore = ::write(file.get(), line.data(), line.size());
}

Machine load_machine(const std::filesystem::path& path) { return parse_machine(read_file(path, limit_mib), path); }

}  // namespace opvet

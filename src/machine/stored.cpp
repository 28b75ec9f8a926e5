#include <fcntl.h>
#include <fmt/format.h>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <tuple>

#include "formats/cpuinfo.hpp"
#include "machine/fingerprint.hpp"
#include "report/json.hpp"
#include "support/file.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

constexpr int format_version = 1;
constexpr std::size_t limit_mib = 16;

Details to_fields(const Machine::Texts& texts) {
  Details fields;
  for (const auto& [key, text] : texts) fields.push_back({key, text});
  return fields;
}

/// Reads the members of one JSON object. A missing member is empty; one of the wrong type is an error.
struct Reader {
  const rapidjson::Value& object;
  const std::string& source;

  void require(bool holds, std::string_view key) const {
    if (!holds) throw InputError(source, fmt::format("the fingerprint's \"{}\" has the wrong type", key));
  }
  const rapidjson::Value& member(const char* key, rapidjson::Type type) const {
    static const rapidjson::Value object_value(rapidjson::kObjectType), array_value(rapidjson::kArrayType),
        string_value(""), number_value(0);
    const auto found = object.FindMember(key);
    if (found != object.MemberEnd()) {
      require(found->value.GetType() == type, key);
      return found->value;
    }
    if (type == rapidjson::kObjectType) return object_value;
    if (type == rapidjson::kArrayType) return array_value;
    return type == rapidjson::kStringType ? string_value : number_value;
  }
  std::string text_of(const rapidjson::Value& value, const char* key) const {
    require(value.IsString(), key);
    return {value.GetString(), value.GetStringLength()};
  }
  std::string text(const char* key) const { return text_of(member(key, rapidjson::kStringType), key); }
  int number(const char* key) const {
    const rapidjson::Value& value = member(key, rapidjson::kNumberType);
    require(value.IsInt(), key);
    return value.GetInt();
  }
  auto list(const char* key) const { return member(key, rapidjson::kArrayType).GetArray(); }
  Machine::Texts texts(const char* key) const {
    Machine::Texts texts;
    for (const auto& entry : member(key, rapidjson::kObjectType).GetObject()) {
      texts[text_of(entry.name, key)] = text_of(entry.value, key);
    }
    return texts;
  }
};

Gpu read_gpu(const Reader& reader) {
  const double capability = std::strtod(reader.text("compute_capability").c_str(), nullptr);
  reader.require(capability >= 0 && capability < 1000, "compute_capability");
  return {reader.text("name"), static_cast<int>(std::lround(capability * 10))};
}

Machine parse_stored(std::string_view text, const std::string& source) {
  rapidjson::Document document;
  if (document.Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size()).HasParseError()) {
    throw InputError(source, fmt::format("is not valid JSON at byte {}: {}", document.GetErrorOffset(),
                                         rapidjson::GetParseError_En(document.GetParseError())));
  }
  const Reader reader{document, source};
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
  for (const auto& feature : reader.list("features")) machine.features.insert(reader.text_of(feature, "features"));
  for (const auto& gpu : reader.list("gpus")) {
    reader.require(gpu.IsObject(), "gpus");
    machine.gpus.push_back(read_gpu({gpu, source}));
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
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return trim(text).starts_with('{') ? parse_stored(text, source) : parse_cpuinfo(text, source);
}

bool detail::under_stress() { return std::getenv(machine_file_variable) != nullptr; }

void detail::tell_stress(const Machine& machine) {
  const char* path = std::getenv(machine_file_variable);
  if (path == nullptr) return;
  // Not write_file: this must neither wait for the disk nor fail a test. Appending keeps writers from mixing.
  const Descriptor file(::open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const std::string line = machine_json(machine) + '\n';
  if (file) std::ignore = ::write(file.get(), line.data(), line.size());
}

Machine load_machine(const std::filesystem::path& path) { return parse_machine(read_file(path, limit_mib), path); }

}  // namespace opvet

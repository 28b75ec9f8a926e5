#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "machine/features.hpp"
#include "machine/fingerprint.hpp"
#include "support/text.hpp"
#include "support/words.hpp"

namespace opvet {
namespace {

std::string gpu_list(const Machine& machine) {
  std::map<std::string, int> counts;
  for (const Gpu& gpu : machine.gpus) ++counts[gpu.name];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(count == 1 ? name : fmt::format("{} x {}", count, name));
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// The widest vectors, and the 16-bit and matrix extensions.
std::vector<std::string_view> notable_features(const Machine& machine) {
  std::vector<std::string_view> notable;
  for (const std::string_view name : {"avx512f", "avx2", "avx", "sse4_2", "sse2", "sve2", "sve", "asimd"}) {
    if (notable.empty() && machine.features.contains(name)) notable.push_back(name);
  }
  for (const std::string_view name : {"avx512_bf16", "avx512_fp16", "amx_tile", "bf16", "i8mm", "sme2"}) {
    if (machine.features.contains(name)) notable.push_back(name);
  }
  return notable;
}

void compare_texts(const Machine::Texts& first, const Machine::Texts& second, std::vector<Difference>& out) {
  std::map<std::string, Difference> both;
  for (const auto& [key, text] : first) both[key].first = text;
  for (const auto& [key, text] : second) both[key].second = text;
  for (const auto& [key, pair] : both) {
    if (pair.first != pair.second) out.push_back({key, pair.first, pair.second});
  }
}

std::string features_only_in(const Machine& machine, const Machine& other) {
  std::vector<std::string_view> names;
  for (const std::string_view name : compute_features()) {
    if (machine.features.contains(name) && !other.features.contains(name)) names.push_back(name);
  }
  return fmt::format("{}", fmt::join(names, " "));
}

}  // namespace

std::string plain_model(std::string_view cpu) {
  std::string model(cpu.substr(0, cpu.find('@')));
  for (const std::string_view noise : {"(R)", "(TM)", "(tm)"}) {
    for (std::size_t at = model.find(noise); at != std::string::npos; at = model.find(noise, at)) {
      model.erase(at, noise.size());
    }
  }
  std::vector<std::string_view> kept = words(model);
  std::erase(kept, "CPU");
  return kept.empty() ? std::string(cpu) : fmt::format("{}", fmt::join(kept, " "));
}

std::string compute_capability_text(int compute_capability) {
  return fmt::format("{}.{}", compute_capability / 10, compute_capability % 10);
}

std::string hardware_name(const Machine& machine) {
  std::string line = plain_model(machine.cpu);
  if (const auto notable = notable_features(machine); !notable.empty()) {
    line += fmt::format(" ({})", fmt::join(notable, " "));
  }
  return machine.gpus.empty() ? line : line + ", " + gpu_list(machine);
}

std::string summary(const Machine& machine) {
  std::string line = hardware_name(machine);
  if (machine.cores > 0) line += ", " + count_of(machine.cores, "core");
  for (const std::string& part : {machine.os, machine.libc}) {
    if (!part.empty()) line += ", " + part;
  }
  for (const auto& [key, value] : machine.settings) line += fmt::format(", {}={}", key, value);
  return printable(line);
}

std::string machine_class(const Machine& machine) {
  std::set<std::string_view> features, gpus;
  for (const std::string_view name : compute_features()) {
    if (machine.features.contains(name) && shown_by_linux(name)) features.insert(name);
  }
  for (const Gpu& gpu : machine.gpus) gpus.insert(gpu.name);
  std::string key = fmt::format("{} [{}]", plain_model(machine.cpu), fmt::join(features, " "));
  for (const std::string_view gpu : gpus) key += fmt::format(" + {}", gpu);
  return key;
}

std::vector<Difference> differences(const Machine& first, const Machine& second) {
  std::vector<Difference> out;
  const auto known = [&](const char* name, const std::string& a, const std::string& b) {
    if (!a.empty() && !b.empty() && a != b) out.push_back({name, a, b});
  };
  known("arch", first.arch, second.arch);
  known("cpu", plain_model(first.cpu), plain_model(second.cpu));
  if (Difference features{"features", features_only_in(first, second), features_only_in(second, first)};
      features.first != features.second) {
    out.push_back(std::move(features));
  }
  if (first.cores > 0 && second.cores > 0) known("cores", std::to_string(first.cores), std::to_string(second.cores));
  known("os", first.os, second.os);
  known("kernel", first.kernel, second.kernel);
  known("libc", first.libc, second.libc);
  known("gpu_driver", first.gpu_driver, second.gpu_driver);
  if (describes_cpu_only(first) || describes_cpu_only(second)) return out;
  if (gpu_list(first) != gpu_list(second)) out.push_back({"gpu", gpu_list(first), gpu_list(second)});
  compare_texts(first.settings, second.settings, out);
  // Only the process that ran the tests can know these.
  if (!first.versions.empty() && !second.versions.empty()) compare_texts(first.versions, second.versions, out);
  if (!first.facts.empty() && !second.facts.empty()) compare_texts(first.facts, second.facts, out);
  return out;
}

}  // namespace opvet

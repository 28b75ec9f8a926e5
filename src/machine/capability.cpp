#include "machine/capability.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "machine/features.hpp"
#include "machine/fingerprint.hpp"
#include "support/input_error.hpp"
#include "support/text.hpp"
#include "support/words.hpp"

namespace opvet {
namespace {

/// Alternatives are separated by "|", and each is a list of features that are all needed.
struct Rule {
  std::string_view name, x86, arm;
};

constexpr Rule rules[] = {
    {"bf16", "avx512f avx512bw avx512vl avx512dq|avx_vnni avx_vnni_int8 avx_ne_convert", "bf16"},
    {"bf16-native", "avx512_bf16|amx_tile amx_bf16", "bf16"},
    {"f16", "avx512_fp16|avx_vnni avx_vnni_int8 avx_ne_convert", "fphp asimdhp"},
    {"amx", "amx_tile amx_int8 amx_bf16", "amx_tile"},
};

/// A value of ONEDNN_MAX_CPU_ISA: the level that it builds on, and what it adds.
struct Level {
  std::string_view names, base, adds;
};

constexpr Level levels[] = {
    {"sse41", "", ""},
    {"avx", "sse41", "avx"},
    {"avx2", "avx", "avx2 fma f16c"},
    {"avx2_vnni", "avx2", "avx_vnni"},
    {"avx2_vnni_2", "avx2_vnni", "avx_vnni_int8 avx_vnni_int16 avx_ne_convert avx_ifma"},
    {"avx512_core", "avx2", "avx512f avx512cd avx512bw avx512vl avx512dq"},
    {"avx512_core_vnni", "avx512_core", "avx512_vnni"},
    {"avx512_core_bf16", "avx512_core_vnni", "avx512_bf16"},
    {"avx512_core_fp16 avx10_1_512", "avx512_core_bf16",
     "avx512_fp16 avx_vnni avx10 avx512vbmi avx512_vbmi2 avx512ifma avx512_bitalg avx512_vpopcntdq"},
    {"avx512_core_amx avx10_1_512_amx", "avx512_core_fp16", "amx_tile amx_int8 amx_bf16"},
    {"avx512_core_amx_fp16 avx10_1_512_amx_fp16", "avx512_core_amx", "amx_fp16"},
};

constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"sse3", "pni"}, {"sse4.1", "sse4_1"}, {"sse4.2", "sse4_2"}, {"neon", "asimd"}};

bool lists(std::string_view list, std::string_view word) { return std::ranges::count(words(list), word) > 0; }

const Level* find_level(std::string_view name) {
  const auto* found = std::ranges::find_if(levels, [&](const Level& level) { return lists(level.names, name); });
  return found == std::end(levels) ? nullptr : found;
}

/// The setting that puts the feature out of reach, if one does. oneDNN ignores a value that it does not know.
std::optional<std::string> cap_on(const Machine& machine, std::string_view feature) {
  if (!feature.starts_with("avx") && !feature.starts_with("amx") && feature != "fma" && feature != "f16c") return {};
  for (const std::string_view variable : cap_variables) {
    const auto setting = machine.settings.find(variable);
    if (setting == machine.settings.end()) continue;
    const Level* level = find_level(lower(setting->second));
    if (level == nullptr) return {};
    while (level != nullptr && !lists(level->adds, feature)) level = find_level(level->base);
    if (level != nullptr) return {};
    return fmt::format("{}={}", variable, setting->second);
  }
  return {};
}

std::optional<std::string> why_no_features(const Machine& machine, std::string_view alternatives) {
  std::optional<std::string> cap;
  std::vector<std::string> lacking;
  for (const std::string_view alternative : split(alternatives, '|')) {
    std::vector<std::string_view> absent;
    std::optional<std::string> own_cap;
    for (const std::string_view feature : words(alternative)) {
      if (!machine.features.contains(feature)) absent.push_back(feature);
      if (!own_cap) own_cap = cap_on(machine, feature);
    }
    if (absent.empty() && !own_cap) return {};
    if (absent.empty()) cap = own_cap;
    lacking.push_back(fmt::format("{}", fmt::join(absent, ", ")));
  }
  if (cap) return *cap + " rules it out";
  return fmt::format("{} lacks {}", plain_model(machine.cpu), lacking.front());
}

std::optional<std::string> why_no_gpu(const Machine& machine, int least) {
  if (machine.gpus.empty()) {
    return describes_cpu_only(machine) ? "the description lists no GPU" : "no NVIDIA GPU is visible";
  }
  const Gpu& best = *std::ranges::max_element(machine.gpus, {}, &Gpu::compute_capability);
  if (best.compute_capability >= least) return {};
  return fmt::format("{} has compute capability {}", best.name, compute_capability_text(best.compute_capability));
}

/// 86 for "cuda>=8.6", "cuda:8.6", "cuda:sm86" or "sm_86".
std::optional<int> least_compute_capability(std::string_view name) {
  const auto take = [&](std::string_view prefix) {
    const bool found = name.starts_with(prefix);
    if (found) name.remove_prefix(prefix.size());
    return found;
  };
  const bool cuda = take("cuda>=") || take("cuda:>=") || take("cuda:");
  const bool joined = take("sm_") || take("sm");
  int number = 0;
  const auto parsed = std::from_chars(name.data(), name.data() + name.size(), number);
  const std::string_view rest = name.substr(parsed.ptr - name.data());
  if (parsed.ec != std::errc() || number < 1) return {};
  if (joined) return rest.empty() && number >= 10 && number < 300 ? std::optional(number) : std::nullopt;
  if (!cuda || number >= 30) return {};
  if (rest.empty()) return 10 * number;
  if (rest.size() == 2 && rest[0] == '.' && rest[1] >= '0' && rest[1] <= '9') return 10 * number + (rest[1] - '0');
  return {};
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

[[noreturn]] void throw_unknown(std::string_view name) {
  std::vector<std::string_view> names(named_capabilities.begin(), named_capabilities.end());
  std::ranges::copy(compute_features(), std::back_inserter(names));
  std::ranges::copy(known_features(), std::back_inserter(names));
  const auto distance = [&](std::string_view known) { return edit_distance(name.substr(0, 64), known); };
  const std::string_view nearest = std::ranges::min(names, {}, distance);
  const std::string hint = distance(nearest) <= name.size() / 2 ? fmt::format(" Did you mean {}?", nearest) : "";
  throw InputError(name.empty() ? "\"\"" : std::string(name),
                   fmt::format("is not a capability.{} Use {}, cuda>=X.Y, or a CPU feature as /proc/cpuinfo spells it",
                               hint, fmt::join(named_capabilities, ", ")));
}

}  // namespace

std::string canonical_capability(std::string_view capability) {
  std::string name = lower(capability);
  std::erase(name, ' ');
  if (const auto least = least_compute_capability(name)) return "cuda>=" + compute_capability_text(*least);
  for (const auto& [alias, spelling] : aliases) {
    if (name == alias) return std::string(spelling);
  }
  return name;
}

std::optional<std::string> why_missing(const Machine& machine, std::string_view capability) {
  const std::string name = canonical_capability(capability);
  if (const auto* rule = std::ranges::find(rules, name, &Rule::name); rule != std::end(rules)) {
    return why_no_features(machine, machine.features.contains("asimd") ? rule->arm : rule->x86);
  }
  if (name == "cuda") return why_no_gpu(machine, 0);
  if (name == "cuda:bf16") return why_no_gpu(machine, 80);
  if (const auto least = least_compute_capability(name)) return why_no_gpu(machine, *least);
  if (!machine.features.contains(name) && !std::ranges::binary_search(known_features(), name))
    throw_unknown(capability);
  return why_no_features(machine, name);
}

}  // namespace opvet

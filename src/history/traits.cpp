#include "history/traits.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "machine/capability.hpp"
#include "machine/features.hpp"
#include "machine/fingerprint.hpp"
#include "support/text.hpp"
#include "support/words.hpp"

namespace opvet::history {
namespace {

/// In the order of how likely each is to be a kernel's trouble.
enum class Tier { named, fact, setting, arch, lacked, gpu, version, extra, model, system, rare, other };

/// Kernels seldom need these, though they divide AMD from Intel.
constexpr std::string_view rare_features = "gfni sse4a fma4 xop avx512_vp2intersect";

/// Past this many values of one trait, thresholds between them are not tried.
constexpr std::size_t most_ordered_values = 32;

/// Orders 2.9 before 2.13.
struct Natural {
  bool operator()(const std::string& a, const std::string& b) const { return ::strverscmp(a.c_str(), b.c_str()) < 0; }
};

/// The values of one trait other than a CPU feature, with the machines that have each.
using Values = std::map<std::string, std::vector<int>, Natural>;
using Traits = std::map<std::pair<Tier, std::string>, Values>;

void add_fixed_traits(const Machine& machine, int index, Traits& traits) {
  const auto add = [&](Tier tier, const char* name, const std::string& value) {
    if (!value.empty()) traits[{tier, name}][value].push_back(index);
  };
  add(Tier::arch, "arch", machine.arch);
  add(Tier::model, "cpu", plain_model(machine.cpu));
  add(Tier::system, "cores", machine.cores > 0 ? std::to_string(machine.cores) : "");
  add(Tier::system, "libc", machine.libc);
  add(Tier::system, "os", machine.os);
  add(Tier::system, "kernel", machine.kernel);
  add(Tier::version, "gpu_driver", machine.gpu_driver);
  if (!describes_cpu_only(machine)) add(Tier::gpu, "gpu", machine.gpus.empty() ? "none" : machine.gpus[0].name);
  if (machine.gpus.empty()) return;
  add(Tier::gpu, "compute_capability", compute_capability_text(machine.gpus[0].compute_capability));
  add(Tier::system, "gpu_count", std::to_string(machine.gpus.size()));
}

/// A machine is missing from a trait that its fingerprint is silent about.
Traits tabulate(const std::vector<const Machine*>& machines) {
  Traits traits;
  for (int i = 0; i < std::ssize(machines); ++i) {
    add_fixed_traits(*machines[i], i, traits);
    for (const auto& [name, value] : machines[i]->facts) traits[{Tier::fact, name}][value].push_back(i);
    for (const auto& [name, value] : machines[i]->settings) traits[{Tier::setting, name}][value].push_back(i);
    for (const auto& [name, value] : machines[i]->versions) traits[{Tier::version, name}][value].push_back(i);
  }
  for (auto& [key, values] : traits) {
    for (int i = 0; key.first == Tier::setting && i < std::ssize(machines); ++i) {
      if (!machines[i]->settings.contains(key.second) && !describes_cpu_only(*machines[i]))
        values["unset"].push_back(i);
    }
  }
  return traits;
}

std::map<std::string_view, std::vector<int>> tabulate_features(const std::vector<const Machine*>& machines) {
  std::map<std::string_view, std::vector<int>> features;
  for (int i = 0; i < std::ssize(machines); ++i) {
    for (const std::string& name : machines[i]->features) features[name].push_back(i);
  }
  return features;
}

/// A capability can divide a fleet of both architectures where no one feature does.
std::map<std::string_view, std::vector<int>> tabulate_capabilities(const std::vector<const Machine*>& machines) {
  std::map<std::string_view, std::vector<int>> capabilities;
  for (int i = 0; i < std::ssize(machines); ++i) {
    for (const std::string_view name : named_capabilities) {
      if (!why_missing(*machines[i], name)) capabilities[name].push_back(i);
    }
  }
  return capabilities;
}

/// `holders` are those that have the feature, numbered with the failing machines first.
std::optional<Separator> separate_feature(std::string_view name, const std::vector<int>& holders, const Sides& sides) {
  if (holders.size() == sides.failing.size() && holders.back() < std::ssize(sides.failing)) {
    return Separator{std::string(name), "present", "absent", true};
  }
  if (holders.size() == sides.passing.size() && holders.front() >= std::ssize(sides.failing)) {
    return Separator{std::string(name), "absent", "present", true};
  }
  return {};
}

bool is_ordered(const Values& values) {
  return values.size() <= most_ordered_values && std::ranges::all_of(values, [](const auto& entry) {
           return entry.first.find_first_of("0123456789") == 0 || entry.first.starts_with("glibc");
         });
}

/// One side must have a single value, or all its values beyond the other's: any ids that differ would do otherwise.
std::optional<Separator> separate(const std::string& name, const Values& values, int failing_count) {
  std::vector<std::string> failing, passing;
  for (const auto& [value, members] : values) {
    if (members.front() < failing_count && members.back() >= failing_count) return {};
    (members.front() < failing_count ? failing : passing).push_back(value);
  }
  if (failing.empty() || passing.empty()) return {};
  const bool apart = Natural()(failing.back(), passing.front()) || Natural()(passing.back(), failing.front());
  const bool one_value = (failing.size() == 1 || passing.size() == 1) && name != "cores";
  if (!one_value && !(apart && is_ordered(values))) return {};
  const auto text = [&](const std::vector<std::string>& side) {
    if (side.size() <= 2) return fmt::format("{}", fmt::join(side, " or "));
    return is_ordered(values) ? side.front() + " to " + side.back() : fmt::format("one of {} others", side.size());
  };
  return Separator{name, text(failing), text(passing)};
}

/// The clues in lower case between spaces, with other spellings of the 16-bit types added.
std::string plain_clues(std::string_view clues) {
  std::string text = " " + lower(clues) + " ";
  std::ranges::replace_if(text, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, ' ');
  const auto says = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (says("bf16") || says("bfloat16")) text += " bf16 bf16 native ";
  if (says("fp16") || says(" float16") || says(" half ")) text += " f16 ";
  return text;
}

bool names(const std::string& clues, std::string_view name) {
  std::string word = fmt::format(" {} ", name);
  std::ranges::replace_if(word, [](char c) { return c == '_' || c == '-'; }, ' ');
  return clues.find(word) != std::string::npos;
}

std::ptrdiff_t rank_of(std::string_view feature) {
  return std::ranges::find(compute_features(), feature) - compute_features().begin();
}

Tier tier_of(std::string_view feature, bool on_failing, const std::string& clues) {
  if (rank_of(feature) == std::ssize(compute_features())) return Tier::other;
  if (names(clues, feature)) return Tier::named;
  if (std::ranges::count(words(rare_features), feature) > 0) return Tier::rare;
  return on_failing ? Tier::extra : Tier::lacked;
}

}  // namespace

std::vector<Group> machine_groups(std::span<const Machine> machines) {
  std::vector<Group> groups;
  std::map<std::pair<std::vector<int>, int>, int> numbers;
  const auto add = [&](std::vector<int> members, int among) {
    std::ranges::sort(members);
    const auto [entry, is_new] = numbers.emplace(std::pair(members, among), static_cast<int>(groups.size()));
    if (is_new) groups.push_back({std::move(members), among});
    return entry->second;
  };
  std::vector<const Machine*> all;
  std::vector<int> everyone;
  std::map<std::string, std::vector<int>> alike;
  for (const Machine& machine : machines) {
    everyone.push_back(static_cast<int>(all.size()));
    all.push_back(&machine);
    alike[summary(machine) + machine_class(machine)].push_back(everyone.back());
  }
  add(everyone, 0);
  for (const auto& [name, members] : alike) add(members, 0);
  for (const auto& [name, members] : tabulate_features(all)) add(members, 0);
  for (const auto& [name, members] : tabulate_capabilities(all)) add(members, 0);
  for (const auto& [key, values] : tabulate(all)) {
    std::vector<int> known, below;
    for (const auto& [value, members] : values) known.insert(known.end(), members.begin(), members.end());
    // Knowing a trait is not itself a trait, so that group is among itself and divides nothing.
    const int among = known.size() == all.size() ? 0 : add(known, static_cast<int>(groups.size()));
    const bool ordered = is_ordered(values);
    for (const auto& [value, members] : values) {
      add(members, among);
      if (!ordered) continue;
      below.insert(below.end(), members.begin(), members.end());
      add(below, among);
    }
  }
  return groups;
}

std::vector<Separator> separators(const Sides& sides, std::string_view clues) {
  std::vector<const Machine*> all = sides.failing;
  all.insert(all.end(), sides.passing.begin(), sides.passing.end());
  const int failing = static_cast<int>(sides.failing.size());
  const std::string plain = plain_clues(clues);
  std::multimap<std::pair<Tier, std::ptrdiff_t>, Separator> ranked;
  for (const auto& [name, members] : tabulate_features(all)) {
    if (const auto found = separate_feature(name, members, sides)) {
      ranked.emplace(std::pair(tier_of(name, found->failing == "present", plain), rank_of(name)), *found);
    }
  }
  const auto has_better_than = [&](Tier tier) { return !ranked.empty() && ranked.begin()->first.first < tier; };
  // Capabilities and models are answers only for want of a better: the first restate features, and the second nearly
  // always differ.
  if (!has_better_than(Tier::model)) {
    for (const auto& [name, members] : tabulate_capabilities(all)) {
      if (const auto found = separate_feature(name, members, sides)) {
        ranked.emplace(std::pair(names(plain, name) ? Tier::named : Tier::extra, 0), *found);
      }
    }
  }
  for (const auto& [key, values] : tabulate(all)) {
    if (key.first == Tier::model && has_better_than(Tier::model)) continue;
    if (auto found = separate(key.second, values, failing)) {
      ranked.emplace(std::pair(key.first, 0), std::move(*found));
    }
  }
  std::vector<Separator> out;
  for (auto& entry : ranked) out.push_back(std::move(entry.second));
  return out;
}

std::optional<std::string> gate_for(const Sides& sides, std::string_view clues) {
  const std::string plain = plain_clues(clues);
  std::vector<std::string> candidates = {"cuda"};
  for (const std::string_view name : compute_features()) {
    if (tier_of(name, false, plain) != Tier::rare) candidates.emplace_back(name);
  }
  candidates.insert(candidates.end(), named_capabilities.begin(), named_capabilities.end());
  std::set<int> passing_gpus;
  for (const Machine* machine : sides.passing) {
    for (const Gpu& gpu : machine->gpus) passing_gpus.insert(gpu.compute_capability);
  }
  if (!passing_gpus.empty() && *passing_gpus.begin() >= 10) {
    candidates.push_back("cuda>=" + compute_capability_text(*passing_gpus.begin()));
  }
  std::ranges::stable_partition(candidates, [&](const std::string& name) { return names(plain, name); });
  for (const std::string& name : candidates) {
    const auto lacks = [&](const Machine* machine) { return why_missing(*machine, name).has_value(); };
    if (std::ranges::all_of(sides.failing, lacks) && std::ranges::none_of(sides.passing, lacks)) return name;
  }
  return {};
}

}  // namespace opvet::history

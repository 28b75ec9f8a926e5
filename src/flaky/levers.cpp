#include "flaky/levers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "process/program.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace opvet::flaky {
namespace {

using process::Environment;
using process::Framework;

constexpr const char* emulator = "qemu-x86_64";

Environment thread_count(int count) {
  const std::string text = std::to_string(count);
  Environment environment = {{"OMP_NUM_THREADS", text}, {"MKL_NUM_THREADS", text}, {"OPENBLAS_NUM_THREADS", text}};
  // MKL would cap the count at the cores, and spinning threads would starve each other.
  if (count > 1) environment.insert({{"MKL_DYNAMIC", "false"}, {"OMP_WAIT_POLICY", "passive"}});
  return environment;
}

Environment x86_cap(const char* onednn, const char* aten, const char* mkl, const char* openblas) {
  return {{"ONEDNN_MAX_CPU_ISA", onednn},
          {"ATEN_CPU_CAPABILITY", aten},
          {"MKL_ENABLE_INSTRUCTIONS", mkl},
          {"OPENBLAS_CORETYPE", openblas}};
}

std::string heap_tunables(Heap heap) {
  // glibc fills a new block with the complement of this byte, and skips the blocks of its thread cache.
  const int perturb = heap == Heap::zeroed ? 255 : heap == Heap::poisoned_high ? 128 : 1;
  const std::string others = environment("GLIBC_TUNABLES");
  return fmt::format("{}glibc.malloc.perturb={}:glibc.malloc.tcache_count=0", others.empty() ? "" : others + ':',
                     perturb);
}

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

bool is_compiled(Framework framework) { return framework == Framework::googletest || framework == Framework::catch2; }

}  // namespace

Levers::Levers(const std::vector<std::string>& command, Framework framework) : framework_(framework) {
  add_threads();
  add_caps(command);
}

void Levers::add_threads() {
  const int many = std::max<int>(8, std::min<int>(2 * cpus_.size(), 64));
  for (const int count : {1, 3, many}) {
    threads_.push_back({{Lever::thread_count, "with " + count_of(count, "thread")}, thread_count(count)});
  }
  if (cpus_.size() > 1) threads_.push_back({{Lever::cores, "on 1 core"}, {}, {cpus_[0]}});
  threads_.push_back({{Lever::load, "under load"}});
  if (machine_.gpus.empty()) return;
  threads_.push_back({{Lever::cuda_launches, "with blocking CUDA launches"}, {{"CUDA_LAUNCH_BLOCKING", "1"}}});
  threads_.push_back({{Lever::cuda_cache, "without PyTorch's CUDA cache"}, {{"PYTORCH_NO_CUDA_MEMORY_CACHING", "1"}}});
}

void Levers::add_caps(const std::vector<std::string>& command) {
  const auto add = [&](std::string phrase, Environment environment, int numpy_level) {
    isas_.push_back({{Lever::instruction_set, std::move(phrase)}, std::move(environment), {}, numpy_level});
  };
  if (machine_.features.contains("avx512f")) add("capped at AVX2", x86_cap("AVX2", "avx2", "AVX2", "Haswell"), 4);
  if (machine_.features.contains("avx2")) add("capped at SSE4", x86_cap("SSE41", "default", "SSE4_2", "Nehalem"), 3);
  if (machine_.features.contains("asimd")) {
    add("capped at NEON",
        {{"ONEDNN_MAX_CPU_ISA", "ADVANCED_SIMD"}, {"ATEN_CPU_CAPABILITY", "default"}, {"OPENBLAS_CORETYPE", "ARMV8"}},
        0);
  }
  // The emulator takes a path, and does not follow a launcher into the program that it starts.
  const bool is_direct = command[0].find('/') != std::string::npos &&
                         std::none_of(command.begin() + 1, command.end(),
                                      [](auto& word) { return process::find_program(word).has_value(); });
  if (is_compiled(framework_) && is_direct && machine_.features.contains("avx2") && process::find_program(emulator)) {
    isas_.push_back({{Lever::instruction_set, "on an emulated CPU without AVX", true}});
  }
}

void Levers::imitate(const Machine& other, Conditions& conditions) {
  Position threads{{Lever::thread_count, "with the report's threads"}};
  Position isa{{Lever::instruction_set, "with the report's instruction set"}};
  if (machine_.arch == other.arch && machine_.features.contains("avx2") && !other.features.empty()) {
    const bool lacks_avx512 = machine_.features.contains("avx512f") && !other.features.contains("avx512f");
    if (!other.features.contains("avx2"))
      conditions.isa = static_cast<int>(isas_.size()) - 1;
    else if (lacks_avx512)
      conditions.isa = 0;
  }
  if (other.cores > 0 && other.cores < std::ssize(cpus_)) threads.cpus = {cpus_.begin(), cpus_.begin() + other.cores};
  if (other.cores > std::ssize(cpus_)) threads.environment = thread_count(std::min(other.cores, 64));
  // A report is not trusted with the whole environment. ATen's variable is no cap: raising it would crash.
  const std::set<std::string> caps = {"ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS",
                                      "NPY_DISABLE_CPU_FEATURES"};
  for (const auto& [name, value] : other.settings) {
    if (thread_count(1).contains(name)) threads.environment[name] = value;
    const bool is_lower_aten =
        name == "ATEN_CPU_CAPABILITY" && (value == "default" || machine_.features.contains(value));
    if (caps.contains(name) || is_lower_aten) isa.environment[name] = value;
  }
  const auto adopt = [](std::vector<Position>& positions, Position position, std::optional<int>& chosen) {
    if (position.environment.empty() && position.cpus.empty()) return;
    chosen = static_cast<int>(positions.size());
    positions.push_back(std::move(position));
  };
  adopt(threads_, std::move(threads), conditions.threads);
  adopt(isas_, std::move(isa), conditions.isa);
}

void Levers::describe(Traits& traits) const {
  const bool is_pytest = framework_ == Framework::pytest;
  traits.ordering = is_pytest ? Ordering::exact : is_compiled(framework_) ? Ordering::seeded : Ordering::none;
  traits.can_repeat = is_pytest || framework_ == Framework::googletest;
  traits.has_seed = traits.ordering != Ordering::none;
  traits.has_hash_seed = !is_compiled(framework_);
  traits.threads.clear();
  traits.isas.clear();
  for (const Position& position : threads_) traits.threads.push_back(position.setting);
  for (const Position& position : isas_) traits.isas.push_back(position.setting);
}

process::Plan Levers::plan(const Conditions& conditions) const {
  process::Plan plan{.shuffled = conditions.shuffled,
                     .twice = conditions.twice,
                     .seed = conditions.seed,
                     .may_fork = !conditions.fresh};
  if (conditions.threads) {
    plan.environment = threads_[*conditions.threads].environment;
    plan.cpus = threads_[*conditions.threads].cpus;
  }
  if (conditions.isa) {
    const Position& isa = isas_[*conditions.isa];
    plan.environment.insert(isa.environment.begin(), isa.environment.end());
    if (isa.numpy_level > 0 && numpy_has_levels_) {
      plan.environment.insert(
          {{"NPY_DISABLE_CPU_FEATURES", numpy_features_from(isa.numpy_level)}, {"NPY_ENABLE_CPU_FEATURES", {}}});
    }
    if (isa.setting.emulated) plan.launcher = {emulator, "-cpu", "Nehalem"};
  }
  if (conditions.heap != Heap::natural) plan.environment["GLIBC_TUNABLES"] = heap_tunables(conditions.heap);
  if (conditions.hash_seed) plan.environment["PYTHONHASHSEED"] = std::to_string(*conditions.hash_seed);
  return plan;
}

/// NumPy warns of a name that it does not know, and many suites make warnings errors.
std::string Levers::numpy_features_from(int level) const {
  if (*numpy_has_levels_) return std::string(level == 3 ? "X86_V3 " : "") + "X86_V4 AVX512_ICL AVX512_SPR";
  return std::string(level == 3 ? "AVX F16C FMA3 AVX2 " : "") +
         "AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL";
}

int Levers::spinners(const Conditions& conditions) const {
  return conditions.threads && threads_[*conditions.threads].setting.lever == Lever::load
             ? 2 * static_cast<int>(cpus_.size())
             : 0;
}

double Levers::slowdown(const Conditions& conditions) const {
  const bool is_emulated = conditions.isa && isas_[*conditions.isa].setting.emulated;
  const double threads = conditions.threads ? std::max<double>(2, cpus_.size()) : 1;
  return threads * (is_emulated ? 20 : conditions.isa ? 4 : 1);
}

void Levers::observe(const Conditions& conditions, const std::set<std::string>& libraries) {
  emulated_ = emulated_ || (conditions.isa && isas_[*conditions.isa].setting.emulated);
  for (const std::string& path : libraries) {
    if (!libraries_.insert(path).second || !file_name(path).starts_with("_multiarray_umath")) continue;
    numpy_has_levels_ = process::binary_mentions(path, "X86_V3");
  }
}

bool Levers::loads(std::initializer_list<std::string_view> texts) const {
  return std::ranges::any_of(libraries_, [&](const std::string& path) {
    return std::ranges::any_of(texts,
                               [&](std::string_view text) { return file_name(path).find(text) != std::string::npos; });
  });
}

bool Levers::mentions(std::initializer_list<std::string_view> texts) const {
  return std::ranges::any_of(libraries_, [&](const std::string& path) {
    const auto program = file_name(path).find(".so") == std::string::npos ? process::find_program(path) : std::nullopt;
    return program &&
           std::ranges::any_of(texts, [&](std::string_view text) { return process::binary_mentions(*program, text); });
  });
}

std::string Levers::heap_doubt() const {
  if (!loads({"libc.so.6", "libc-2."})) return "it was not seen to load glibc, whose allocator does the poisoning";
  const bool replaced = loads({"libasan", "libtsan", "liblsan", "libclang_rt", "libjemalloc", "libtcmalloc",
                               "libmimalloc", "vgpreload"}) ||
                        mentions({"__asan_init", "__msan_init", "__tsan_init", "mallctlbymib", "tc_malloc"});
  return replaced ? "it has an allocator of its own, which glibc's poisoning does not reach" : "";
}

std::string Levers::doubt(Lever lever) const {
  const auto unless = [](bool holds, const char* reason) { return holds ? "" : reason; };
  const bool has_order = framework_ == Framework::pytest || is_compiled(framework_);
  switch (lever) {
    case Lever::order:
      return unless(has_order, "only GoogleTest, pytest and Catch2 can be reordered");
    case Lever::second_run:
      return unless(has_order && framework_ != Framework::catch2, "only GoogleTest and pytest can repeat in a process");
    case Lever::heap:
      return heap_doubt();
    case Lever::thread_count:
      return unless(loads({"libgomp", "libomp", "libiomp", "openblas", "libmkl"}) || mentions({"OMP_NUM_THREADS"}),
                    "it loads no OpenMP or BLAS library");
    case Lever::cores:
      return unless(cpus_.size() > 1, "only one core is available");
    case Lever::load:
      return "";
    case Lever::instruction_set:
      if (isas_.empty()) return "this CPU has no instruction set to take away";
      return unless(emulated_ || loads({"libtorch", "libdnnl", "openblas", "libmkl", "_multiarray_umath"}) ||
                        mentions({"_MAX_CPU_ISA", "ATEN_CPU_CAPABILITY"}),
                    "it loads no library that obeys a cap");
    case Lever::seed:
      if (is_compiled(framework_)) return "only the framework's own seed can be set in a compiled test";
      return unless(has_order, "a plain command has no seed to set");
    case Lever::hash_seed:
      return unless(framework_ == Framework::pytest || (!has_order && loads({"python"})), "it runs no Python");
    case Lever::cuda_launches:
      return unless(loads({"libcuda.so"}), "it does not load the CUDA driver");
    case Lever::cuda_cache:
      return unless(loads({"libcuda.so"}) && loads({"libc10_cuda"}), "it does not load PyTorch's CUDA allocator");
  }
  return "";
}

}  // namespace opvet::flaky

#include "machine/capability.hpp"

#include <gmock/gmock.h>

#include "machine/features.hpp"
#include "support/input_error.hpp"
#include "support/words.hpp"

namespace opvet {
namespace {

using testing::HasSubstr;

Machine with(const std::string& features) {
  Machine machine{.cpu = "Chip", .kernel = "6.1"};
  for (const std::string_view name : words(features)) machine.features.emplace(name);
  return machine;
}

std::string capabilities(const Machine& machine) {
  std::vector<std::string_view> present;
  for (const std::string_view name : named_capabilities) {
    if (!why_missing(machine, name)) present.push_back(name);
  }
  return wrapped(present);
}

const std::string avx512 = "avx avx2 avx512f avx512bw avx512vl avx512dq";
const std::string everything = avx512 + " avx512_bf16 avx512_fp16 amx_tile amx_int8 amx_bf16";

TEST(Capability, FollowsTheInstructionSets) {
  EXPECT_EQ(capabilities(with("avx2 f16c avx_vnni")), "");
  EXPECT_EQ(capabilities(with(avx512)), "bf16");
  EXPECT_EQ(capabilities(with("avx2 avx_vnni avx_vnni_int8 avx_ne_convert")), "bf16 f16");
  EXPECT_EQ(capabilities(with(everything)), "bf16 bf16-native f16 amx");
  EXPECT_EQ(capabilities(with("asimd fphp asimdhp")), "f16");
  EXPECT_EQ(capabilities(with("asimd fphp asimdhp bf16")), "bf16 bf16-native f16");
}

TEST(Capability, FollowsTheCapOnOneDnn) {
  Machine machine = with(everything);
  const auto under = [&](const char* cap) {
    machine.settings["ONEDNN_MAX_CPU_ISA"] = cap;
    return capabilities(machine);
  };
  EXPECT_EQ(under("ALL"), "bf16 bf16-native f16 amx");
  EXPECT_EQ(under("AVX10_1_512"), "bf16 bf16-native f16");
  EXPECT_EQ(under("avx512_core_bf16"), "bf16 bf16-native");
  EXPECT_EQ(under("AVX512_CORE"), "bf16");
  EXPECT_EQ(under("AVX2"), "");
  EXPECT_EQ(why_missing(machine, "avx512f"), "ONEDNN_MAX_CPU_ISA=AVX2 rules it out");
  EXPECT_EQ(why_missing(machine, "avx2"), std::nullopt);
}

TEST(Capability, ComparesComputeCapabilities) {
  Machine machine = with("sse2");
  machine.gpus = {{"T4", 75}};
  EXPECT_EQ(capabilities(machine), "cuda");
  EXPECT_EQ(why_missing(machine, "cuda >= 7.5"), std::nullopt);
  for (const char* name : {"cuda>=8", "cuda:8.0", "sm_80", "cuda:sm100"}) {
    EXPECT_EQ(why_missing(machine, name), "T4 has compute capability 7.5") << name;
  }
}

TEST(Capability, AMistypedNameIsAnError) {
  for (const char* name : {"bf61", "avx512", "cuda:fp4", "cuda>=80", "cuda>=", "", "avx2|sse2"}) {
    EXPECT_THROW(static_cast<void>(why_missing(with("sse2"), name)), InputError) << name;
  }
  for (const std::string_view name : compute_features()) EXPECT_TRUE(why_missing(with("fpu"), name)) << name;
}

TEST(Gate, MustHaveTurnsOnlyItsOwnSkipsIntoFailures) {
  const auto action = [](const std::vector<Capability>& needs, const char* must_have) {
    return gate_on(with("avx2"), needs, must_have).action;
  };
  using enum Gate::Action;
  EXPECT_EQ(action({"avx2"}, "bf16"), run);
  EXPECT_EQ(action({"amx"}, "bf16,avx2"), skip);
  EXPECT_EQ(action({"amx", "BF16"}, "cuda, bf16"), fail);
  EXPECT_EQ(action({"cuda:bf16"}, "cuda"), fail);
  EXPECT_EQ(action({[] { return false; }}, ""), skip);
  EXPECT_EQ(action({{"licence", [] { return false; }}}, "user:licence"), fail);
  EXPECT_THAT([&] { action({"avx2"}, "bf61"); }, testing::ThrowsMessage<InputError>(HasSubstr("OPVET_MUST_HAVE")));
  EXPECT_THROW(action({"amx", "bf61"}, ""), InputError);
}

TEST(Gate, SeesThisCpuAsTheCompilerDoes) {
#if defined(__x86_64__)
  EXPECT_EQ(has("avx2"), __builtin_cpu_supports("avx2") != 0);
  EXPECT_EQ(has("fma"), __builtin_cpu_supports("fma") != 0);
  EXPECT_EQ(has("avx512vl"), __builtin_cpu_supports("avx512vl") != 0);
  EXPECT_EQ(has("avx512_bf16"), __builtin_cpu_supports("avx512bf16") != 0);
  EXPECT_EQ(has("avx512_vnni"), __builtin_cpu_supports("avx512vnni") != 0);
  EXPECT_FALSE(has("asimd"));
#else
  EXPECT_TRUE(has("asimd"));
  EXPECT_FALSE(has("avx2"));
#endif
}

}  // namespace
}  // namespace opvet

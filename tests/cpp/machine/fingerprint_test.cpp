#include "machine/fingerprint.hpp"

#include <gmock/gmock.h>

#include <cfenv>

#include "machine/probe.hpp"
#include "opvet/report.hpp"
#include "support/input_error.hpp"

namespace opvet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Fingerprint, SurvivesBeingStored) {
  Machine machine = this_machine();
  machine.gpus = {{"A \"GPU\"", 86}, {"B", 120}};
  machine.facts = {{"two\nlines", " <&> "}};
  EXPECT_EQ(parse_machine(detail::machine_json(machine), "m.json"), machine);
}

TEST(Fingerprint, ReadsCpuinfoAndLscpuAlike) {
  const Machine cpuinfo = parse_machine(
      "processor\t: 0\nFeatures\t: fp asimd sve bf16\nCPU implementer\t: 0x41\nCPU part\t: 0xd40\n\n"
      "processor\t: 1\nFeatures\t: fp asimd bf16\nCPU implementer\t: 0x41\nCPU part\t: 0xd40\n",
      "cpuinfo");
  const Machine lscpu = parse_machine(
      "\xEF\xBB\xBF$ lscpu\r\nArchitecture: aarch64\r\nCPU(s): 2\r\n  BIOS Model name: Other\r\n"
      "  Model name: Neoverse-V1\r\n    \x1b[1;31mFlags\x1b[m: fp\u00A0asimd\r\n           bf16\r\nCaches (sum of "
      "all):\r\n",
      "lscpu");
  EXPECT_EQ(cpuinfo, lscpu);
  EXPECT_THAT(lscpu.features, ElementsAre("asimd", "bf16", "fp"));
}

TEST(Fingerprint, RefusesWhatItCannotRead) {
  const auto refusal = [](const char* text, const char* cause) {
    EXPECT_THAT([&] { static_cast<void>(parse_machine(text, "f")); },
                testing::ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  refusal("", "neither");
  refusal("model name: X", "no CPU features");
  refusal("{\"cpu\"", "not valid JSON");
  refusal("model name: X\nflags: avx2,fma", "no feature's name");
  refusal(("{\"a\":" + std::string(100'000, '[')).c_str(), "nests deeper");
  refusal("{}", "not a fingerprint");
  refusal(R"({"opvet_machine": 2})", "upgrade");
  refusal(R"({"opvet_machine": 1, "cpu": "X", "features": [1]})", "\"features\" has the wrong type");
}

TEST(Fingerprint, TheClassIgnoresHostClockAndKernelFlags) {
  const Machine first{.host = "a", .cpu = "Xeon(R) CPU E5 @ 2.4GHz", .cores = 2, .features = {"avx2", "ibrs"}};
  Machine second{.host = "b", .cpu = "Xeon E5", .cores = 8, .features = {"avx2"}};
  EXPECT_EQ(machine_class(first), machine_class(second));
  second.features.insert("avx512f");
  EXPECT_NE(machine_class(first), machine_class(second));
  EXPECT_THAT(differences(first, second),
              ElementsAre(testing::FieldsAre("features", "", "avx512f"), testing::FieldsAre("cores", "2", "8")));
}

TEST(Fingerprint, FollowsCudaVisibleDevices) {
  const GpuProbe probe{{{"A"}, {"B"}}, {"GPU-aa", "GPU-bb"}};
  EXPECT_EQ(visible_gpus(probe, nullptr).size(), 2);
  EXPECT_EQ(visible_gpus(probe, "").size(), 0);
  EXPECT_THAT(visible_gpus(probe, "1,-1,0"), ElementsAre(Gpu{"B"}));
  EXPECT_THAT(visible_gpus(probe, "GPU-b,0"), ElementsAre(Gpu{"B"}, Gpu{"A"}));
}

TEST(Fingerprint, AFailingReportNamesTheMachineAndItsFloatMode) {
  Report report;
  report.settle();
  EXPECT_EQ(report.machine, "");
  report.findings.emplace_back();
  std::fesetround(FE_TOWARDZERO);
  report.settle();
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(report.machine, testing::StartsWith(plain_model(this_machine().cpu)));
  EXPECT_THAT(report.machine, HasSubstr("rounding=toward-zero"));
}

}  // namespace
}  // namespace opvet

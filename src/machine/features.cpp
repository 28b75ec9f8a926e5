#include "machine/features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/words.hpp"

namespace opvet {
namespace {

using enum CpuidBits::Register;

/// Every instruction set that a program can use. What only the kernel knows comes from /proc/cpuinfo.
constexpr CpuidBits cpuid_table[] = {
    {1, 0, edx, 0, "fpu vme de pse tsc msr pae mce cx8 apic - sep mtrr pge mca cmov pat pse36 pn clflush - dts acpi"},
    {1, 0, edx, 23, "mmx fxsr sse sse2 ss ht tm ia64 pbe"},
    {1, 0, ecx, 0, "pni pclmulqdq dtes64 monitor ds_cpl vmx smx est tm2 ssse3 cid sdbg fma cx16 xtpr pdcm - pcid dca"},
    {1, 0, ecx, 19, "sse4_1 sse4_2 x2apic movbe popcnt tsc_deadline_timer aes xsave - avx f16c rdrand hypervisor"},
    {7, 0, ebx, 0, "fsgsbase tsc_adjust sgx bmi1 hle avx2 - smep bmi2 erms invpcid rtm cqm - mpx rdt_a"},
    {7, 0, ebx, 16, "avx512f avx512dq rdseed adx smap avx512ifma"},
    {7, 0, ebx, 23, "clflushopt clwb - avx512pf avx512er avx512cd sha_ni avx512bw avx512vl"},
    {7, 0, ecx, 1, "avx512vbmi - - - waitpkg avx512_vbmi2 - gfni vaes vpclmulqdq avx512_vnni avx512_bitalg"},
    {7, 0, ecx, 14, "avx512_vpopcntdq - - - - - - - rdpid - - cldemote - movdiri movdir64b"},
    {7, 0, edx, 2, "avx512_4vnniw avx512_4fmaps fsrm - - - avx512_vp2intersect - - - - - serialize - tsxldtrk"},
    {7, 0, edx, 22, "amx_bf16 avx512_fp16 amx_tile amx_int8"},
    {7, 1, eax, 0, "sha512 sm3 sm4 - avx_vnni avx512_bf16 - cmpccxadd"},
    {7, 1, eax, 21, "amx_fp16 - avx_ifma"},
    {7, 1, edx, 4, "avx_vnni_int8 avx_ne_convert - - amx_complex - avx_vnni_int16"},
    {7, 1, edx, 19, "avx10"},
    {13, 1, eax, 0, "xsaveopt xsavec xgetbv1"},
    {0x80000001, 0, ecx, 0, "lahf_lm - - - - abm sse4a misalignsse 3dnowprefetch - - xop - - - - fma4 - - - - tbm"},
    {0x80000001, 0, edx, 11, "syscall - - - - - - - mp nx - mmxext - - fxsr_opt pdpe1gb rdtscp - lm 3dnowext 3dnow"},
    {0x80000008, 0, ebx, 0, "clzero"},
};

constexpr std::array<std::string_view, 2> hwcap_table = {
    "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm jscvt fcma lrcpc dcpop sha3 sm3 "
    "sm4 asimddp sha512 sve asimdfhm dit uscat ilrcpc flagm ssbs sb paca pacg gcs cmpbr fprcvt f8mm8 f8mm4 svef16mm "
    "sveeltperm sveaes2 svebfscale sve2p2 sme2p2 smesbitperm smeaes smesfexpa smestmop smesmop4",
    "dcpodp sve2 sveaes svepmull svebitperm svesha3 svesm4 flagm2 frint svei8mm svef32mm svef64mm svebf16 i8mm bf16 "
    "dgh rng bti mte ecv afp rpres mte3 sme smei16i64 smef64f64 smei8i32 smef16f32 smeb16f32 smef32f32 smefa64 wfxt "
    "ebf16 sveebf16 cssc rprfm sve2p1 sme2 sme2p1 smei16i32 smebi32i32 smeb16b16 smef16f16 mops hbc sveb16b16 lrcpc3 "
    "lse128 fpmr lut faminmax f8cvt f8fma f8dp4 f8dp2 f8e4m3 f8e5m2 smelutv2 smef8f16 smef8f32 smesf8fma smesf8dp4 "
    "smesf8dp2 poe"};

/// "sme" is left out: on x86 it names memory encryption.
constexpr std::string_view compute_names =
    "avx2 avx512f avx512bw avx512vl avx512dq avx512_bf16 amx_bf16 amx_tile amx_int8 avx512_fp16 fma f16c avx "
    "avx512_vnni avx_vnni avx512cd avx512vbmi avx512_vbmi2 avx512ifma avx512_bitalg avx512_vpopcntdq "
    "avx512_vp2intersect avx_ne_convert avx_vnni_int8 avx_vnni_int16 avx_ifma amx_fp16 amx_complex avx10 sse4_2 sse4_1 "
    "ssse3 pni sse2 bmi2 bmi1 popcnt gfni sse4a fma4 xop avx512er avx512pf avx512_4fmaps avx512_4vnniw "
    "bf16 sve sve2 i8mm asimdhp fphp asimddp svebf16 svei8mm asimdfhm asimdrdm fcma svef32mm svef64mm sme2 ebf16 asimd";

constexpr std::string_view hidden_names =
    "avx_ne_convert avx_vnni_int8 avx_vnni_int16 avx_ifma amx_fp16 amx_complex avx10";

/// The other flags of x86 Linux, so that asking for one is no error on a machine without it.
constexpr std::string_view system_names =
    "constant_tsc up art arch_perfmon pebs bts rep_good amd_lbr_v2 acc_power nopl xtopology tsc_reliable nonstop_tsc "
    "extd_apicid amd_dcm aperfmperf rapl nonstop_tsc_s3 tsc_known_freq eagerfpu cmp_legacy svm extapic cr8_legacy "
    "osvw ibs skinit wdt lwp tce nodeid_msr topoext perfctr_core perfctr_nb bpext ptsc perfctr_llc mwaitx ring3mwait "
    "cpuid_fault cpb epb cat_l3 cat_l2 cdp_l3 cdp_l2 invpcid_single hw_pstate proc_feedback pti kaiser intel_ppin "
    "ssbd mba perfmon_v2 ibrs ibpb stibp ibrs_enhanced tpr_shadow vnmi flexpriority ept vpid vmmcall ept_ad tdx_guest "
    "intel_pt xsaves cqm_llc cqm_occup_llc cqm_mbm_total cqm_mbm_local split_lock_detect user_shstk lam fred irperf "
    "xsaveerptr rdpru wbnoinvd amd_ppin virt_ssbd amd_ibpb_ret cppc brs dtherm ida arat pln pts hwp hwp_notify "
    "hwp_act_window hwp_epp hwp_pkg_req hfi npt lbrv svm_lock nrip_save tsc_scale vmcb_clean flushbyasid "
    "decodeassists pausefilter pfthreshold avic v_vmsave_vmload vgif x2avic v_spec_ctrl umip pku ospke tme la57 "
    "bus_lock_detect enqcmd sgx_lc overflow_recov succor smca srbds_ctrl md_clear tsx_force_abort pconfig arch_lbr "
    "ibt flush_l1d arch_capabilities spec_ctrl intel_stibp sev sev_es sev_snp debug_swap";

struct ArmCore {
  unsigned long implementer, part;
  std::string_view name;
};

constexpr ArmCore arm_cores[] = {
    {0x41, 0xd03, "Cortex-A53"},  {0x41, 0xd05, "Cortex-A55"},  {0x41, 0xd07, "Cortex-A57"},
    {0x41, 0xd08, "Cortex-A72"},  {0x41, 0xd0b, "Cortex-A76"},  {0x41, 0xd0c, "Neoverse-N1"},
    {0x41, 0xd40, "Neoverse-V1"}, {0x41, 0xd41, "Cortex-A78"},  {0x41, 0xd42, "Cortex-A78AE"},
    {0x41, 0xd49, "Neoverse-N2"}, {0x41, 0xd4f, "Neoverse-V2"}, {0x41, 0xd84, "Neoverse-V3"},
    {0x41, 0xd8e, "Neoverse-N3"}, {0x46, 0x001, "A64FX"},       {0x48, 0xd01, "Kunpeng-920"},
    {0xc0, 0xac3, "Ampere-1"},    {0xc0, 0xac4, "Ampere-1a"},
};

std::vector<std::string_view> all_names() {
  std::vector<std::string_view> names = words(system_names);
  const auto add = [&](std::string_view text) { std::ranges::copy(words(text), std::back_inserter(names)); };
  for (const CpuidBits& bits : cpuid_table) add(bits.names);
  for (const std::string_view bits : hwcap_table) add(bits);
  std::erase(names, "-");
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace

std::span<const CpuidBits> cpuid_bits() { return cpuid_table; }
std::span<const std::string_view, 2> hwcap_bits() { return hwcap_table; }

std::span<const std::string_view> compute_features() {
  static const std::vector<std::string_view> names = words(compute_names);
  return names;
}

std::span<const std::string_view> known_features() {
  static const std::vector<std::string_view> names = all_names();
  return names;
}

bool shown_by_linux(std::string_view feature) {
  static const std::vector<std::string_view> hidden = words(hidden_names);
  return std::ranges::find(hidden, feature) == hidden.end();
}

std::string arm_model(unsigned long implementer, unsigned long part) {
  for (const ArmCore& core : arm_cores) {
    if (core.implementer == implementer && core.part == part) return std::string(core.name);
  }
  return fmt::format("Arm implementer {:#04x} part {:#05x}", implementer, part);
}

}  // namespace opvet

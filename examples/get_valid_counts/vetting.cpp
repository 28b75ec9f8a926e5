#include "vetting.hpp"

#include <algorithm>
#include <iostream>
#include <opvet/opvet.hpp>

using opvet::In;
using opvet::Out;
using std::int32_t;
using std::int64_t;

namespace {

void reference(In<double> data, double threshold, int id_index, int score_index, Out<int32_t> valid_count,
               Out<double> kept, Out<int32_t> indices) {
  std::fill_n(kept.data(), kept.size(), -1);
  std::fill_n(indices.data(), indices.size(), -1);
  for (int64_t image = 0; image < data.size(0); ++image) {
    int32_t count = 0;
    for (int32_t row = 0; row < data.size(1); ++row) {
      if (!(data(image, row, score_index) > threshold && (id_index < 0 || data(image, row, id_index) >= 0))) continue;
      for (int64_t column = 0; column < data.size(2); ++column) kept(image, count, column) = data(image, row, column);
      indices(image, count++) = row;
    }
    valid_count(image) = count;
  }
}

/// A configuration from TVM's own test.
std::map<std::string, opvet::Value> tvm_case(int batch, int rows, int width, double threshold, int id, int score) {
  return {{"batch", batch},         {"rows", rows},   {"width", width},
          {"threshold", threshold}, {"id_index", id}, {"score_index", score}};
}

opvet::Report vet(const std::string& name, const detection::Version& version, const std::string& device) {
  const auto kernel = [&](In<float> data, float threshold, int id_index, int score_index, Out<int32_t> valid_count,
                          Out<float> kept, Out<int32_t> indices, opvet::Scratch<int32_t> counts,
                          opvet::CudaStream stream) {
    version({data.data(), data.size(0), data.size(1), data.size(2), threshold, id_index, score_index,
             valid_count.data(), kept.data(), indices.data(), counts.data()},
            stream);
  };
  return opvet::check(
      kernel, reference,
      "data: batch rows width, threshold: scalar -> valid_count: batch, kept: batch rows width, indices: batch rows",
      {.sizes = {{"width", {2, 16}}},
       .cases = {tvm_case(1, 2500, 6, 0, 0, 1), tvm_case(1, 2500, 5, -1, -1, 0), tvm_case(3, 1000, 6, 0.55, 1, 0),
                 tvm_case(16, 500, 5, 0.95, -1, 1)},
       .assume = {"contiguous"},
       .device = device,
       .args = {{"data", opvet::Range(-2, 2)}, {"threshold", opvet::Range(-1, 1)}},
       .params = {{"id_index", {-1, 0, 1}}, {"score_index", {0, 1}}},
       .scratch = "counts: batch (rows+63)/64",
       .name = name});
}

/// With no kinds, a pass is expected.
bool shows(const opvet::Report& report, std::initializer_list<std::string_view> kinds) {
  std::cout << report << "\n\n";
  if (kinds.size() == 0) return report.passed();
  return report.verdict == opvet::Verdict::fail && std::ranges::count(kinds, report.findings[0].kind) > 0;
}

}  // namespace

int detection::vet_all(const Versions& versions, const std::string& device) {
  const std::array expected = {
      shows(vet("get_valid_counts", versions.right, device), {}),
      shows(vet("scratch not cleared", versions.dirty_scratch, device), {"uninitialized"}),
      shows(vet("counter zeroed while in use", versions.racy_counter, device), {"nondeterministic", "values"}),
      shows(vet("partial barrier", versions.partial_barrier, device), {"nondeterministic", "values"}),
  };
  const auto count = std::ranges::count(expected, true);
  std::cout << count << " of 4 verdicts are as expected\n";
  return count == 4 ? 0 : 1;
}

// A user's program, which knows opvet only as an installed package.
#include <cstdint>
#include <iostream>
#include <opvet/opvet.hpp>
#include <vector>

namespace {

opvet::Report check_negation(std::int64_t left_out) {
  const auto kernel = [left_out](opvet::In<float> x, opvet::Out<float> y) {
    for (std::int64_t i = 0; i < x.size(0) - left_out; ++i) y(i) = -x(i);
  };
  const auto reference = [](opvet::In<double> x, opvet::Out<double> y) {
    for (std::int64_t i = 0; i < x.size(0); ++i) y(i) = -x(i);
  };
  return opvet::check(kernel, reference, "n -> n");
}

}  // namespace

int main() {
  const std::vector<float> values = {1, 2, 3};
  const std::vector<float> others = {1, 2, 4};
  std::cout << opvet::compare(values, values).verdict << ' ' << opvet::compare(values, others).verdict << ' '
            << check_negation(0).verdict << ' ' << check_negation(1).verdict << '\n';
}

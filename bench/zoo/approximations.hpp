#pragma once

#include <algorithm>
#include <cmath>

namespace zoo {

/// exp by range reduction and a Taylor polynomial. Degree 7 is within an ULP or two.
/// Without `SplitLog2`, the reduction uses one rounded constant, and loses accuracy as x grows.
template <int Degree, bool SplitLog2 = true>
float polynomial_exp(float x) {
  if (std::isnan(x)) return x;
  x = std::clamp(x, -104.0F, 89.0F);
  const float k = std::nearbyint(x * 1.44269504F);
  const float r = SplitLog2 ? x - k * 0.693359375F + k * 2.12194440e-4F : x - k * 0.693147181F;
  float sum = 1;
  for (int i = Degree; i > 0; --i) sum = 1 + sum * r / static_cast<float>(i);
  return std::ldexp(sum, static_cast<int>(k));
}

}  // namespace zoo

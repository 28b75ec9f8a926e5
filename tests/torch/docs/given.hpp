#pragma once

// The names that the manual's C++ examples use without defining them.

#include <chrono>
#include <opvet/gtest.hpp>
#include <thread>
#include <vector>

inline std::vector<float> run_kernel() { return {1, 2, 3}; }
inline std::vector<float> run_reference() { return run_kernel(); }
inline bool has_licence() { return true; }

inline std::vector<float> a = {1, 2}, b = {3, 4}, c = {0};

inline void new_gemm(const std::vector<float>& left, const std::vector<float>& right, std::vector<float>& out) {
  out[0] = left[0] * right[0] + left[1] * right[1];
}

inline void old_gemm(const std::vector<float>& left, const std::vector<float>& right, std::vector<float>& out) {
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  new_gemm(left, right, out);
}

inline void axpy(float a, const float* x, const float* b, float* y, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) y[i] = a * x[i] + b[i];
}

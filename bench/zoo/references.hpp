#pragma once

// Textbook formulas in double.

#include <cmath>

#include "zoo.hpp"

namespace zoo::reference {

template <double Function(double)>
inline constexpr auto& each = zoo::each<double, double, Function>;

inline double identity(double x) { return x; }
inline double exp(double x) { return std::exp(x); }
inline double sin(double x) { return std::sin(x); }
inline double tanh(double x) { return std::tanh(x); }
inline double log1p(double x) { return std::log1p(x); }
inline double rsqrt(double x) { return 1 / std::sqrt(x); }
inline double relu(double x) { return x < 0 ? 0 : x; }
inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
inline double gelu(double x) { return x * std::erfc(-x / std::sqrt(2.0)) / 2; }
inline double softplus(double x) { return x > 40 ? x : std::log1p(std::exp(x)); }

/// The larger, or NaN if either is.
template <class T>
T larger(T a, T b) {
  return a > b || std::isnan(a) ? a : b;
}

void add(In<double> a, In<double> b, Out<double> y);
void axpy(double alpha, In<double> a, In<double> b, Out<double> y);
void sum(In<double> x, Out<double> y);
void maximum(In<double> x, Out<double> y);
void variance(In<double> x, Out<double> y);
void running_sum(In<double> x, Out<double> y);
void softmax(In<double> x, Out<double> y);
void log_softmax(In<double> x, Out<double> y);
void layer_norm(In<double> x, Out<double> y);
void dot(In<double> a, In<double> b, Out<double> y);
void gemv(In<double> a, In<double> x, Out<double> y);
void matmul(In<double> a, In<double> b, Out<double> y);
void attention(In<double> q, In<double> k, In<double> v, Out<double> y);

}  // namespace zoo::reference

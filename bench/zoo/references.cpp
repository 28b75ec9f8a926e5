#include "references.hpp"

namespace zoo::reference {
namespace {

double row_sum(const In<double>& x, Size row, auto term) {
  double total = 0;
  for (Size j = 0; j < x.size(1); ++j) total += term(x(row, j));
  return total;
}

double row_maximum(const In<double>& x, Size row) {
  double most = -HUGE_VAL;
  for (Size j = 0; j < x.size(1); ++j) most = larger(most, x(row, j));
  return most;
}

double row_mean(const In<double>& x, Size row) { return row_sum(x, row, identity) / double(x.size(1)); }

double row_variance(const In<double>& x, Size row) {
  const double mean = row_mean(x, row);
  return row_sum(x, row, [&](double value) { return (value - mean) * (value - mean); }) / double(x.size(1));
}

}  // namespace

void add(In<double> a, In<double> b, Out<double> y) { axpy(1, std::move(a), std::move(b), std::move(y)); }

void axpy(double alpha, In<double> a, In<double> b, Out<double> y) {
  for (Size i = 0; i < y.size(); ++i) y[i] = alpha * a[i] + b[i];
}

void sum(In<double> x, Out<double> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = row_sum(x, i, identity);
}

void maximum(In<double> x, Out<double> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = row_maximum(x, i);
}

void variance(In<double> x, Out<double> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = row_variance(x, i);
}

void running_sum(In<double> x, Out<double> y) {
  for (Size i = 0; i < y.size(); ++i) y(i) = x(i) + (i > 0 ? y(i - 1) : 0);
}

void softmax(In<double> x, Out<double> y) {
  log_softmax(std::move(x), y);
  for (Size i = 0; i < y.size(); ++i) y[i] = std::exp(y[i]);
}

void log_softmax(In<double> x, Out<double> y) {
  for (Size i = 0; i < x.size(0); ++i) {
    const double most = row_maximum(x, i);
    const double norm = std::log(row_sum(x, i, [&](double value) { return std::exp(value - most); }));
    for (Size j = 0; j < x.size(1); ++j) y(i, j) = x(i, j) - most - norm;
  }
}

void layer_norm(In<double> x, Out<double> y) {
  for (Size i = 0; i < x.size(0); ++i) {
    const double mean = row_mean(x, i);
    const double spread = std::sqrt(row_variance(x, i) + 1e-5);
    for (Size j = 0; j < x.size(1); ++j) y(i, j) = (x(i, j) - mean) / spread;
  }
}

void dot(In<double> a, In<double> b, Out<double> y) {
  for (Size i = 0; i < a.size(); ++i) y() += a(i) * b(i);
}

void gemv(In<double> a, In<double> x, Out<double> y) {
  for (Size i = 0; i < a.size(0); ++i) {
    for (Size k = 0; k < a.size(1); ++k) y(i) += a(i, k) * x(k);
  }
}

void matmul(In<double> a, In<double> b, Out<double> y) {
  const Size inner = a.size(1);
  const Size columns = b.size(1);
  for (Size i = 0; i < a.size(0); ++i) {
    double* const row = y.data() + i * columns;
    for (Size k = 0; k < inner; ++k) {
      const double factor = a(i, k);
      const double* const other = b.data() + k * columns;
      for (Size j = 0; j < columns; ++j) row[j] += factor * other[j];
    }
  }
}

void attention(In<double> q, In<double> k, In<double> v, Out<double> y) {
  const Size width = q.size(1);
  const opvet::Tensor scores({1, k.size(0)}, opvet::DType::float64);
  const opvet::Tensor weights(scores.shape(), scores.dtype());
  const Out<double> score(scores);
  for (Size i = 0; i < q.size(0); ++i) {
    for (Size j = 0; j < k.size(0); ++j) {
      double total = 0;
      for (Size d = 0; d < width; ++d) total += q.data()[i * width + d] * k.data()[j * width + d];
      score[j] = total / std::sqrt(double(width));
    }
    softmax(In<double>(scores), Out<double>(weights));
    matmul(In<double>(weights), v, Out<double>(opvet::TensorView(y.data() + i * width, {1, width})));
  }
}

}  // namespace zoo::reference

// Vets OpenBLAS and Eigen from GoogleTest.

#include <cblas.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <opvet/gtest.hpp>
#include <opvet/opvet.hpp>

using opvet::In;
using opvet::InOut;
using opvet::Out;
using std::int64_t;

namespace {

/// How BLAS is told about a matrix: stored by rows or by columns, and the distance between them.
struct Storage {
  CBLAS_TRANSPOSE order;
  int64_t leading;
};

/// Throws for a layout that BLAS cannot express. opvet lists those as not covered.
Storage storage(const auto& matrix) {
  const int64_t rows = std::max<int64_t>(matrix.size(0), 1);
  const int64_t columns = std::max<int64_t>(matrix.size(1), 1);
  if (matrix.is_contiguous()) return {CblasNoTrans, columns};
  if (matrix.stride(1) == 1 && matrix.stride(0) >= columns) return {CblasNoTrans, matrix.stride(0)};
  if (matrix.stride(0) == 1 && matrix.stride(1) >= rows) return {CblasTrans, matrix.stride(1)};
  throw std::invalid_argument("BLAS needs a unit stride");
}

void sgemm(In<float> a, In<float> b, InOut<float> c, float alpha, float beta) {
  const auto [order_a, lda] = storage(a);
  const auto [order_b, ldb] = storage(b);
  const auto [order_c, ldc] = storage(c);
  if (order_c != CblasNoTrans) throw std::invalid_argument("the result must be stored by rows");
  cblas_sgemm(CblasRowMajor, order_a, order_b, c.size(0), c.size(1), a.size(1), alpha, a.data(), lda, b.data(), ldb,
              beta, c.data(), ldc);
}

void plain_gemm(In<double> a, In<double> b, InOut<double> c, double alpha, double beta) {
  for (int64_t i = 0; i < c.size(0); ++i) {
    for (int64_t j = 0; j < c.size(1); ++j) {
      double sum = 0;
      for (int64_t k = 0; k < a.size(1); ++k) sum += a(i, k) * b(k, j);
      c(i, j) = alpha * sum + beta * c(i, j);
    }
  }
}

TEST(OpenBlas, Sgemm) {
  EXPECT_THAT(opvet::check(sgemm, plain_gemm, "a: m k, b: k n, c: m n, alpha: scalar, beta: scalar -> c: m n"),
              opvet::Passes());
}

void eigen_softmax(In<float> x, Out<float> y) {
  for (int64_t i = 0; i < x.size(0) && x.size(1) > 0; ++i) {
    const Eigen::Map<const Eigen::ArrayXf> row(&x(i, 0), x.size(1));
    Eigen::Map<Eigen::ArrayXf> result(&y(i, 0), y.size(1));
    result = (row - row.maxCoeff()).exp();
    result /= result.sum();
  }
}

void plain_softmax(In<double> x, Out<double> y) {
  for (int64_t i = 0; i < x.size(0); ++i) {
    double most = -HUGE_VAL;
    double sum = 0;
    for (int64_t j = 0; j < x.size(1); ++j) most = std::max(most, x(i, j));
    for (int64_t j = 0; j < x.size(1); ++j) sum += y(i, j) = std::exp(x(i, j) - most);
    for (int64_t j = 0; j < x.size(1); ++j) y(i, j) /= sum;
  }
}

TEST(Eigen, Softmax) {
  EXPECT_THAT(opvet::check(eigen_softmax, plain_softmax, "m n -> m n", {.assume = {"rows"}}), opvet::Passes());
}

}  // namespace

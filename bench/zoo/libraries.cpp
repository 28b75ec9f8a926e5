// OpenBLAS and Eigen, with whatever packing or strides make them fit any layout.

#include <cblas.h>

#include <Eigen/Core>

#include "references.hpp"

namespace zoo {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Matrix packed(const In<float>& x) {
  Matrix matrix(x.size(0), x.rank() > 1 ? x.size(1) : 1);
  for (Size i = 0; i < x.size(); ++i) matrix.data()[i] = x[i];
  return matrix;
}

void unpack(const Matrix& matrix, const Out<float>& y) {
  for (Size i = 0; i < y.size(); ++i) y[i] = matrix.data()[i];
}

int leading(Size size) { return static_cast<int>(std::max<Size>(size, 1)); }

void sgemm(In<float> a, In<float> b, Out<float> y) {
  Matrix result = Matrix::Zero(y.size(0), y.size(1));
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, int(y.size(0)), int(y.size(1)), int(a.size(1)), 1,
              packed(a).data(), leading(a.size(1)), packed(b).data(), leading(y.size(1)), 0, result.data(),
              leading(y.size(1)));
  unpack(result, y);
}

void sgemv(In<float> a, In<float> x, Out<float> y) {
  Matrix result = Matrix::Zero(y.size(), 1);
  cblas_sgemv(CblasRowMajor, CblasNoTrans, int(a.size(0)), int(a.size(1)), 1, packed(a).data(), leading(a.size(1)),
              packed(x).data(), 1, 0, result.data(), 1);
  unpack(result, y);
}

void sdot(In<float> a, In<float> b, Out<float> y) {
  y() = cblas_sdot(int(a.size()), packed(a).data(), 1, packed(b).data(), 1);
}

void eigen_product(In<float> a, In<float> b, Out<float> y) { unpack(packed(a) * packed(b), y); }
void eigen_sum(In<float> x, Out<float> y) { unpack(packed(x).rowwise().sum(), y); }
void eigen_tanh(In<float> x, Out<float> y) { unpack(packed(x).array().tanh(), y); }
void eigen_sin(In<float> x, Out<float> y) { unpack(packed(x).array().sin(), y); }
void eigen_log1p(In<float> x, Out<float> y) { unpack(packed(x).array().log1p(), y); }

}  // namespace

std::vector<Specimen> libraries() {
  namespace ref = reference;
  openblas_set_num_threads(1);
  return {
      honest("OpenBLAS sgemm", sgemm, ref::matmul, product),
      honest("OpenBLAS sgemv", sgemv, ref::gemv, "m k, k -> m"),
      honest("OpenBLAS sdot", sdot, ref::dot, "n, n -> []"),
      honest("Eigen product", eigen_product, ref::matmul, product),
      honest("Eigen sum", eigen_sum, ref::sum, reduction),
      honest("Eigen tanh", eigen_tanh, ref::each<ref::tanh>, unary),
      honest("Eigen sin", eigen_sin, ref::each<ref::sin>, unary),
      honest("Eigen log1p", eigen_log1p, ref::each<ref::log1p>, unary),
  };
}

}  // namespace zoo

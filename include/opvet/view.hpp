#pragma once

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "opvet/tensor.hpp"

namespace opvet {

/// A typed window on a tensor, as kernels and references get it. Strides count elements.
template <Element T>
class View {
 public:
  using value_type = std::remove_const_t<T>;

  /// Throws std::invalid_argument when T is not the tensor's dtype.
  explicit View(const TensorView& tensor)
      : data_(static_cast<T*>(const_cast<void*>(tensor.data))),
        shape_(tensor.shape),
        strides_(tensor.byte_strides),
        size_(tensor.size()),
        contiguous_(tensor.is_contiguous()) {
    if (tensor.dtype != dtype_of<T>) {
      throw std::invalid_argument("a " + std::string(name(tensor.dtype)) + " tensor cannot be viewed as " +
                                  std::string(name(dtype_of<T>)));
    }
    for (std::int64_t& stride : strides_) stride /= static_cast<std::int64_t>(sizeof(T));
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Shape& strides() const { return strides_; }
  [[nodiscard]] std::size_t rank() const { return shape_.size(); }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t size(std::size_t axis) const { return shape_.at(axis); }
  [[nodiscard]] std::int64_t stride(std::size_t axis) const { return strides_.at(axis); }
  [[nodiscard]] bool is_contiguous() const { return contiguous_; }

  /// One index an axis.
  T& operator()(std::integral auto... index) const {
    if (sizeof...(index) != rank()) throw std::out_of_range("wrong number of indices for " + to_string(shape_));
    [[maybe_unused]] const std::int64_t* stride = strides_.data();
    T* element = data_;
    ((element += static_cast<std::int64_t>(index) * *stride++), ...);
    return *element;
  }

  /// The element at this position in row-major order, whatever the strides.
  T& operator[](std::int64_t position) const {
    if (contiguous_) return data_[position];
    T* element = data_;
    for (std::size_t axis = rank(); axis-- > 0; position /= shape_[axis]) {
      element += position % shape_[axis] * strides_[axis];
    }
    return *element;
  }

  operator TensorView() const { return {data_, shape_, strides_}; }

 private:
  T* data_;
  Shape shape_;
  Shape strides_;
  std::int64_t size_;
  bool contiguous_;
};

template <class T>
struct In : View<const T> {
  using View<const T>::View;
};

template <class T>
struct Out : View<T> {
  using View<T>::View;
};

/// An input that the callable may write to.
template <class T>
struct InOut : View<T> {
  using View<T>::View;
};

/// Working memory, declared by `CheckOptions::scratch`. It arrives poisoned.
template <class T>
struct Scratch : View<T> {
  using View<T>::View;
};

}  // namespace opvet

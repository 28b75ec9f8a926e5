#pragma once

#include <cstdint>

#include "opvet/detail/minifloat.hpp"

namespace opvet::detail {

/// An exact sum of products of finite doubles, each product of at most `Degree` of them. It lives on the stack, so that
/// device code can use it, and its cost follows the digits in use.
template <int Degree>
class Dyadic {
 public:
  OPVET_HOST_DEVICE explicit Dyadic(double value) {
    const auto bits = bit_cast<std::uint64_t>(value);
    const int field = static_cast<int>(bits >> 52 & 0x7FF);
    const std::uint64_t significand =
        (bits & ((std::uint64_t{1} << 52) - 1)) | (field == 0 ? 0 : std::uint64_t{1} << 52);
    const int exponent = (field == 0 ? 1 : field) - 1075;
    const int shift = exponent & 31;
    negative_ = bits >> 63 != 0;
    low_ = exponent >> 5;
    count_ = 3;
    digits_[0] = static_cast<std::uint32_t>(significand << shift);
    digits_[1] = static_cast<std::uint32_t>(significand >> (32 - shift));
    digits_[2] = static_cast<std::uint32_t>(significand >> 32 >> (32 - shift));
    trim();
  }

  [[nodiscard]] OPVET_HOST_DEVICE bool is_positive() const { return count_ > 0 && !negative_; }

  OPVET_HOST_DEVICE Dyadic& drop_sign() {
    negative_ = false;
    return *this;
  }

  OPVET_HOST_DEVICE Dyadic operator+(const Dyadic& other) const { return plus(other, other.negative_); }
  OPVET_HOST_DEVICE Dyadic operator-(const Dyadic& other) const { return plus(other, !other.negative_); }

  OPVET_HOST_DEVICE Dyadic operator*(const Dyadic& other) const {
    Dyadic product(0);
    product.negative_ = negative_ != other.negative_;
    product.low_ = low_ + other.low_;
    product.count_ = count_ + other.count_;
    for (int i = 0; i < other.count_; ++i) product.digits_[i] = 0;
    for (int i = 0; i < count_; ++i) {
      std::uint64_t carry = 0;
      for (int j = 0; j < other.count_; ++j, carry >>= 32) {
        carry += std::uint64_t{digits_[i]} * other.digits_[j] + product.digits_[i + j];
        product.digits_[i + j] = static_cast<std::uint32_t>(carry);
      }
      product.digits_[i + other.count_] = static_cast<std::uint32_t>(carry);
    }
    product.trim();
    return product;
  }

 private:
  [[nodiscard]] OPVET_HOST_DEVICE std::int64_t digit(int place) const {
    return place >= low_ && place < low_ + count_ ? digits_[place - low_] : 0;
  }

  [[nodiscard]] OPVET_HOST_DEVICE Dyadic plus(const Dyadic& other, bool other_negative) const {
    const Dyadic& left = count_ > 0 ? *this : other;
    const Dyadic& right = other.count_ > 0 ? other : *this;
    Dyadic sum(0);
    sum.low_ = left.low_ < right.low_ ? left.low_ : right.low_;
    int top = left.low_ + left.count_ > right.low_ + right.count_ ? left.low_ + left.count_ : right.low_ + right.count_;
    sum.count_ = top + 1 - sum.low_;
    while (top > sum.low_ && digit(top) == other.digit(top)) --top;
    sum.negative_ = digit(top) >= other.digit(top) ? negative_ : other_negative;
    const int own_sign = negative_ == sum.negative_ ? 1 : -1;
    const int other_sign = other_negative == sum.negative_ ? 1 : -1;
    std::int64_t carry = 0;
    for (int i = 0; i < sum.count_; ++i, carry >>= 32) {
      carry += own_sign * digit(sum.low_ + i) + other_sign * other.digit(sum.low_ + i);
      sum.digits_[i] = static_cast<std::uint32_t>(carry);
    }
    sum.trim();
    return sum;
  }

  OPVET_HOST_DEVICE void trim() {
    while (count_ > 0 && digits_[count_ - 1] == 0) --count_;
  }

  // The value is the sum of digits_[i] * 2^(32 * (low_ + i)). Doubles span 66 such digits.
  bool negative_;
  int low_;
  int count_;
  std::uint32_t digits_[68 * Degree + 4];
};

}  // namespace opvet::detail

#include "check/rig/buffer.hpp"

#include <algorithm>
#include <bit>

#include "tensor/addressing.hpp"
#include "tensor/convert.hpp"

namespace opvet::vetting {
namespace {

constexpr std::size_t margin = 512;

/// Room for the margin, and for the most slack and alignment that can be declared.
constexpr std::size_t headroom = 16384;

}  // namespace

Buffer::Buffer(const Placement& placement, ArenaPool& pool)
    : extent_(extent_of({nullptr, placement.dtype, placement.shape, placement.strides}).bytes),
      sparse_(placement.kind == Layout::huge),
      // An offset that wraps at 32 bits points as far before the operand as the right one points after it.
      arena_(sparse_ ? std::make_shared<Arena>(extent_ + headroom, extent_ + headroom)
                     : pool.take(extent_ + headroom + 2 * placement.guard_zone)),
      watch_(arena_->begin() - arena_->guard(), arena_->capacity() + 2 * arena_->guard()),
      poison_(Poison::zero, placement.dtype) {
  const std::size_t width = size_of(placement.dtype);
  std::byte* first = arena_->begin() + (placement.kind == Layout::shifted ? width : 0);
  if (placement.guard_zone > 0) {
    first += placement.guard_zone;
    poisoned_ = {arena_->begin(), first + extent_ + placement.guard_zone};
  } else if (placement.at_end && placement.kind != Layout::shifted) {
    const std::size_t alignment = std::max<std::size_t>(placement.alignment, width);
    first += (arena_->capacity() - placement.slack - extent_) / alignment * alignment;
    poisoned_ = {first - margin, arena_->end()};
  } else {
    poisoned_ = {arena_->begin(), first + extent_ + margin};
  }
  if (sparse_) poisoned_ = {};
  view_ = TensorView(first, placement.dtype, placement.shape, placement.strides);
}

int Buffer::alignment() const { return 1 << std::countr_zero(reinterpret_cast<std::uintptr_t>(view_.data) | 64); }

void Buffer::fill(const Filler& poison) {
  poison_ = poison;
  poison_.fill(poisoned_);
  if (sparse_) fill_elements();
}

void Buffer::fill_elements() const {
  write(TensorView(poison_.data(), view_.dtype, view_.shape, Shape(view_.shape.size(), 0)));
}

void Buffer::write(const TensorView& values) const {
  copy_elements(values, const_cast<void*>(view_.data), view_.byte_strides);
}

Tensor Buffer::read() const { return copy_of(view_); }

std::optional<Stray> Buffer::find_stray() const {
  const auto first = reinterpret_cast<std::intptr_t>(view_.data);
  const auto extent = static_cast<std::int64_t>(extent_);
  const std::optional<GuardWatch::Touch> touch = watch_.take();
  if (touch) arena_->close_guards();
  // With the elements poisoned too, one scan covers every gap. They are put back for a kernel that keeps its operands.
  const std::optional<Tensor> elements = view_.is_contiguous() ? std::nullopt : std::optional(read());
  if (elements) fill_elements();
  const std::size_t skipped = elements || sparse_ ? 0 : extent_;
  const std::size_t before = sparse_ ? 0 : static_cast<const std::byte*>(view_.data) - poisoned_.data();
  std::optional<Stray> stray;
  for (const std::span<std::byte> part : {poisoned_.first(before), poisoned_.subspan(before + skipped)}) {
    const std::size_t other = poison_.find_other(part);
    if (other < part.size() && !stray) stray = {"wrote", reinterpret_cast<std::intptr_t>(&part[other]) - first, extent};
  }
  if (elements) write(*elements);
  if (stray) return stray;
  if (touch) return Stray{touch->verb, static_cast<std::intptr_t>(touch->address) - first, extent};
  return std::nullopt;
}

}  // namespace opvet::vetting

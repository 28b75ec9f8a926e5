#pragma once

#include <memory>
#include <optional>
#include <string>

#include "check/plan/case.hpp"
#include "check/rig/arena.hpp"
#include "check/rig/poison.hpp"
#include "check/rig/signals.hpp"

namespace opvet::vetting {

/// Where one operand is to lie.
struct Placement {
  Shape shape;
  DType dtype;
  Shape strides;  ///< In elements.
  Layout::Kind kind = Layout::contiguous;
  bool at_end = false;
  std::int64_t alignment = 1;
  std::int64_t slack = 0;
  std::size_t guard_zone = 0;  ///< If not 0, so many poisoned bytes on each side take the place of guard pages.
};

/// An access outside an operand's elements.
struct Stray {
  std::string_view verb;
  std::int64_t offset;  ///< In bytes, from the first element.
  std::int64_t extent;  ///< In bytes, from the first element to the end of the last.
};

/// The memory of one operand of the kernel. All that a check does to such memory goes through this interface.
class Buffer {
 public:
  Buffer(const Placement& placement, ArenaPool& pool);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  [[nodiscard]] virtual Operand operand() const { return {view_, arena_}; }
  [[nodiscard]] DType dtype() const { return view_.dtype; }

  /// The largest power of two, up to 64, that divides the address.
  [[nodiscard]] int alignment() const;

  /// Poisons the elements, the gaps between them, and a margin on the side that has no guard page.
  void fill(const Filler& poison);

  void write(const TensorView& values) const;
  [[nodiscard]] Tensor read() const;

  /// What the kernel did outside the elements since `fill`.
  [[nodiscard]] std::optional<Stray> find_stray() const;

  // Where the kernel works on a copy, these carry it there before a call and back after it. `withhold` and `deliver`
  // stand for `send`, when the copy is to arrive only after what is queued on a stream.
  virtual void send() {}
  virtual void withhold() {}
  virtual void deliver(CudaStream /*stream*/) {}
  virtual void fetch(CudaStream /*stream*/) {}

 protected:
  /// The elements and all the poison around them.
  [[nodiscard]] std::span<std::byte> image() const { return poisoned_; }

 private:
  void fill_elements() const;

  std::size_t extent_;
  bool sparse_;  ///< The gaps are too wide to poison.
  std::shared_ptr<Arena> arena_;
  GuardWatch watch_;
  TensorView view_;
  std::span<std::byte> poisoned_;
  Filler poison_;
};

}  // namespace opvet::vetting

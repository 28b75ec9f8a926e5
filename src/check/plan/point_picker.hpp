#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "check/plan/case.hpp"
#include "check/plan/dice.hpp"

namespace opvet::vetting {

/// The elements of all inputs and outputs together. Absent when a shape cannot be formed, or `where` refuses it.
[[nodiscard]] std::optional<double> elements_at(const Problem& problem, const Point& point);

/// Finds points that the size limits and the `where` relation allow.
class PointPicker {
 public:
  /// What a point should be like.
  struct Wish {
    std::vector<std::int64_t> sizes;
    std::optional<std::size_t> focus;  ///< This dimension keeps its size, or a close one; the others give way.
    std::vector<int> choices;          ///< Empty: any.
    bool costly = false;               ///< It may use up to the memory cap, not only what keeps a check quick.
  };

  PointPicker(const Problem& problem, Dice& dice);

  [[nodiscard]] std::optional<Point> near(const Wish& wish);

 private:
  [[nodiscard]] std::vector<int> choices(const Wish& wish);
  [[nodiscard]] Point mutated(const Point& start, const Wish& wish, int attempt);
  void retreat(Point& point, const Point& start, const Wish& wish) const;
  void reduce(Point& point, const Wish& wish) const;

  const Problem& problem_;
  Dice& dice_;
  double quick_elements_;
  double most_elements_;
  std::vector<Point> found_;
};

}  // namespace opvet::vetting

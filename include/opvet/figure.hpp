#pragma once

// Pictures as plain data. A judge says what is shown, and a renderer how it looks.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "opvet/report.hpp"

namespace opvet {

/// A quantity over a plane, as a multiple of its limit: a cell above 1 is a fault.
struct HeatMap {
  /// Positions 0 to `length` - 1, in cells of `step`.
  struct Axis {
    std::string title;
    std::int64_t length = 1;
    std::int64_t step = 1;

    [[nodiscard]] std::int64_t cells() const { return (length + step - 1) / step; }
  };

  Axis across;
  Axis down;
  std::vector<float> cells;  ///< Row by row. NaN stands for a fault that has no size.
};

/// How many tries ended in each way.
struct Counts {
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;
};

struct Histogram {
  struct Bin {
    std::string label;
    Counts counts;
  };

  std::string across;  ///< What the labels measure.
  std::vector<Bin> bins;
};

/// Tries, by two things that were varied.
struct Grid {
  struct Row {
    std::string group;  ///< Neighbouring rows may share one.
    std::string label;
    std::vector<Counts> cells;  ///< One for each column.
  };

  std::string across;  ///< What the columns are.
  std::vector<std::string> columns;
  std::vector<Row> rows;
};

/// Estimates with their intervals, on one scale.
struct Intervals {
  enum class Scale {
    ratio,  ///< Positive, where 1 is no change.
    share,  ///< From 0 to 1.
  };

  struct Row {
    std::string label;
    std::string text;  ///< The measurement in words.
    Verdict verdict = Verdict::pass;
    double estimate = 0;
    double low = 0;
    double high = 0;              ///< May be infinite.
    std::optional<double> limit;  ///< The greatest estimate that passes.
    std::vector<float> history;   ///< Earlier estimates, oldest first.
  };

  Scale scale = Scale::ratio;
  std::vector<Row> rows;
};

struct Figure {
  std::string title;
  std::string caption;  ///< How to read it, and what it leaves out.
  std::variant<HeatMap, Histogram, Grid, Intervals> data;
};

inline void add_figure(Figures& figures, Figure figure) {
  figures.push_back(std::make_shared<const Figure>(std::move(figure)));
}

}  // namespace opvet

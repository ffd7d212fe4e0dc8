#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>
#include "report/markup.hpp"

namespace mlptrain::reporting {

struct Point {
  double x;
  double y;
};

struct Extent {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  double least_positive = HUGE_VAL;

  void include(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
    least_positive = value > 0 ? std::min(least_positive, value) : least_positive;
  }
};

/// How many series a chart can tell apart.
inline constexpr size_t colour_count = 8;

struct Series {
  enum Mark { line, dots, area, guide };

  std::string name;  ///< Without one, it is not in the legend.
  Mark mark = line;
  size_t colour = 0;
  std::vector<Point> points;  ///< Those that are not finite are left out.
};

struct Chart {
  enum Scale {
    linear,
    from_zero,
    logarithmic  ///< If the values span enough for that to help.
  };

  std::string title;
  std::string x_label;
  Scale y_scale = linear;
  std::vector<Series> series;
  Scale x_scale = linear;
};

/// An SVG figure, or nothing if no point is finite. Long lines are decimated to bound its size.
Markup draw(const Chart& chart);
/// Figures side by side.
Markup chart_grid(const Markup& figures);

Markup legend_entry(size_t colour, const std::string& name);
std::string colour_class(size_t colour);

}  // namespace mlptrain::reporting

#include "report/chart.hpp"

#include <fmt/format.h>
#include <array>
#include <cmath>
#include "base/range.hpp"
#include "report/axis.hpp"

namespace mlptrain::reporting {
namespace {

// In the SVG's own units, with y running down.
constexpr double chart_width = 400;
constexpr double chart_height = 270;
constexpr double plot_top = 10;
constexpr double plot_bottom = 230;
constexpr double plot_right = 380;
constexpr double digit_width = 7.7;

// Keeps the lowest and highest point of each bucket, so that no spike is lost.
std::vector<Point> decimated(const std::vector<Point>& points) {
  constexpr size_t buckets = 200;
  if (points.size() <= 2 * buckets) {
    return points;
  }
  std::vector<Point> kept{points.front()};
  for (size_t i = 0; i < buckets; ++i) {
    const Range bucket = share(points.size(), {i, buckets});
    const auto [low, high] =
        std::minmax_element(points.data() + bucket.begin, points.data() + bucket.end,
                            [](Point a, Point b) { return a.y < b.y; });
    kept.insert(kept.end(), {*std::min(low, high), *std::max(low, high)});
  }
  kept.push_back(points.back());
  return kept;
}

class Plot {
 public:
  Plot(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {
    for (const Tick& tick : y_.ticks()) {
      left_ = std::max(left_, 10 + digit_width * static_cast<double>(tick.label.size()));
    }
  }

  [[nodiscard]] Markup frame(const std::string& x_label) const {
    std::string grid;
    Markup labels = label({(left_ + plot_right) / 2, chart_height - 5}, "middle", x_label);
    double last_label_end = 0;
    for (const Tick& tick : x_.ticks()) {
      grid += fmt::format("M{:.1f} {}V{}", x_pixel(tick.value), plot_top, plot_bottom);
      // A label that would touch the one before it, or cross the edge, is left out.
      const double half_width = digit_width * static_cast<double>(tick.label.size()) / 2;
      if (x_pixel(tick.value) - half_width > last_label_end &&
          x_pixel(tick.value) + half_width < chart_width) {
        labels += label({x_pixel(tick.value), plot_bottom + 17}, "middle", tick.label);
        last_label_end = x_pixel(tick.value) + half_width + digit_width;
      }
    }
    for (const Tick& tick : y_.ticks()) {
      grid += fmt::format("M{:.1f} {:.1f}H{}", left_, y_pixel(tick.value), plot_right);
      labels += label({left_ - 6, y_pixel(tick.value) + 4}, "end", tick.label);
    }
    return Markup("path", {{"class", "grid"}, {"d", grid}}) + labels;
  }

  [[nodiscard]] Markup trace(const Series& series) const {
    constexpr std::array mark_classes{"line", "dots", "area", "guide"};
    const Series::Mark mark = series.points.size() == 1 ? Series::dots : series.mark;
    std::string path;
    for (const Point point : mark == Series::line ? decimated(series.points) : series.points) {
      path += fmt::format("{}{:.1f} {:.1f}{}", path.empty() || mark == Series::dots ? 'M' : 'L',
                          x_pixel(point.x), y_pixel(point.y), mark == Series::dots ? "h0" : "");
    }
    const std::string classes = colour_class(series.colour) + ' ' + mark_classes.at(mark);
    return {"path", {{"class", classes}, {"d", path}}};
  }

 private:
  static Markup label(Point at, const char* anchor, const std::string& text) {
    return {"text",
            {{"x", fmt::format("{:.1f}", at.x)},
             {"y", fmt::format("{:.1f}", at.y)},
             {"text-anchor", anchor}},
            text};
  }
  [[nodiscard]] double x_pixel(double x) const { return std::lerp(left_, plot_right, x_.place(x)); }
  [[nodiscard]] double y_pixel(double y) const {
    return std::lerp(plot_bottom, plot_top, y_.place(y));
  }

  Axis x_;
  Axis y_;
  double left_ = 40;
};

}  // namespace

Markup draw(const Chart& chart) {
  std::vector<Series> all = chart.series;
  Extent x_extent;
  Extent y_extent;
  for (Series& series : all) {
    std::erase_if(series.points, [](Point point) { return !std::isfinite(point.x + point.y); });
    for (const Point point : series.points) {
      x_extent.include(point.x);
      y_extent.include(point.y);
    }
  }
  std::erase_if(all, [](const Series& series) { return series.points.empty(); });
  if (all.empty()) {
    return {};
  }
  if (chart.y_scale == Chart::from_zero) {
    y_extent.include(0);
  }

  const bool by_decades =
      chart.y_scale == Chart::logarithmic && y_extent.most > 10 * y_extent.least_positive;
  const Plot plot(Axis::linear(x_extent),
                  by_decades ? Axis::logarithmic(y_extent) : Axis::linear(y_extent));
  Markup picture = plot.frame(chart.x_label);
  Markup legend;
  for (const Series& series : all) {
    picture += plot.trace(series);
    legend += series.name.empty() ? Markup() : legend_entry(series.colour, series.name);
  }
  const std::string box = fmt::format("0 0 {} {}", chart_width, chart_height);
  return element(
      "figure",
      element("figcaption", chart.title) +
          Markup("svg", {{"viewBox", box}, {"role", "img"}, {"aria-label", chart.title}}, picture) +
          Markup("div", {{"class", "legend"}}, legend));
}

Markup chart_grid(const Markup& figures) {
  return figures.empty() ? figures : Markup("div", {{"class", "charts"}}, figures);
}

Markup legend_entry(size_t colour, const std::string& name) {
  return element("span", Markup("i", {{"class", colour_class(colour)}}) + abridged(name));
}

std::string colour_class(size_t colour) {
  return fmt::format("c{}", colour % colour_count);
}

}  // namespace mlptrain::reporting

#include "report/chart.hpp"

#include <fmt/format.h>
#include <array>
#include "base/range.hpp"

namespace mlptrain::reporting {
namespace {

// In the SVG's own units, with y running down.
constexpr double chart_width = 400;
constexpr double chart_height = 270;
constexpr double plot_top = 10;
constexpr double plot_bottom = 230;
constexpr double plot_right = 380;
constexpr double digit_width = 7.7;

struct Tick {
  double value;
  std::string label;
};

// A chart's axis, with ticks at round values.
struct Axis {
  bool in_decades = false;
  double start = 0;
  double end = 1;
  std::vector<Tick> ticks;

  // A value's position, from 0 at the axis's start to 1 at its end.
  [[nodiscard]] double place(double value) const {
    const double position = !in_decades ? value : value > 0 ? std::log10(value) : start;
    return (position - start) / (end - start);
  }
};

// The least of 1, 2 or 5 times a power of ten that cuts `length` into no more than `parts`.
double round_step(double length, double parts) {
  const double power = std::pow(10, std::floor(std::log10(length / parts)));
  const double needed = length / parts / power;
  return power * (needed <= 1 ? 1 : needed <= 2 ? 2 : needed <= 5 ? 5 : 10);
}

// A tick's label, with enough digits to differ from its neighbours, which are `step` away.
std::string tick_label(double value, double step) {
  if (value == 0) {
    return "0";
  }
  if (step >= 1e3 && step < 1e9) {
    return step < 1e6 && std::abs(value) < 1e6 ? fmt::format("{:.12g}k", value / 1e3)
                                               : fmt::format("{:.12g}M", value / 1e6);
  }
  return fmt::format("{:.{}g}", value, step < 1e9 ? 13 : 6);
}

Axis linear_axis(Extent extent) {
  const double size = std::max(std::abs(extent.least), std::abs(extent.most));
  const double length = extent.most - extent.least;
  const double margin = length > 1e-12 * size ? length / 40 : size > 0 ? size / 10 : 1;
  Axis axis;
  axis.start = extent.least == 0 ? 0 : extent.least - margin;
  axis.end = extent.most + margin;

  const bool has_long_labels = size > 1e3 * length || size < 5e-4;
  const double step = round_step(axis.end - axis.start, has_long_labels ? 5 : 7);
  const double first = std::ceil(axis.start / step);
  for (int i = 0; i < 8 && (first + i) * step <= axis.end; ++i) {
    axis.ticks.push_back({(first + i) * step, tick_label((first + i) * step, step)});
  }
  return axis;
}

// Values of zero or less lie at its start.
Axis logarithmic_axis(Extent extent) {
  Axis axis{.in_decades = true};
  axis.start = std::log10(extent.least_positive) - 0.1;
  axis.end = std::log10(extent.most) + 0.1;

  const double decades = axis.end - axis.start;
  const int stride = static_cast<int>(std::ceil(decades / 7));
  for (int power = static_cast<int>(std::floor(axis.start)); power <= axis.end; power += stride) {
    for (const double factor : decades < 3 ? std::vector{1., 2., 5.} : std::vector{1.}) {
      const double value = factor * std::pow(10, power);
      if (std::log10(value) >= axis.start && std::log10(value) <= axis.end) {
        axis.ticks.push_back({value, fmt::format("{:g}", value)});
      }
    }
  }
  return axis;
}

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
    for (const Tick& tick : y_.ticks) {
      left_ = std::max(left_, 10 + digit_width * static_cast<double>(tick.label.size()));
    }
  }

  [[nodiscard]] Markup frame(const std::string& x_label) const {
    std::string grid;
    Markup labels = label({(left_ + plot_right) / 2, chart_height - 5}, "middle", x_label);
    double last_label_end = 0;
    for (const Tick& tick : x_.ticks) {
      grid += fmt::format("M{:.1f} {}V{}", x_pixel(tick.value), plot_top, plot_bottom);
      // A label that would touch the one before it, or cross the edge, is left out.
      const double half_width = digit_width * static_cast<double>(tick.label.size()) / 2;
      if (x_pixel(tick.value) - half_width > last_label_end &&
          x_pixel(tick.value) + half_width < chart_width) {
        labels += label({x_pixel(tick.value), plot_bottom + 17}, "middle", tick.label);
        last_label_end = x_pixel(tick.value) + half_width + digit_width;
      }
    }
    for (const Tick& tick : y_.ticks) {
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

  const auto axis_for = [](Chart::Scale scale, Extent extent) {
    const bool by_decades = scale == Chart::logarithmic && extent.most > 10 * extent.least_positive;
    return by_decades ? logarithmic_axis(extent) : linear_axis(extent);
  };
  const Plot plot(axis_for(chart.x_scale, x_extent), axis_for(chart.y_scale, y_extent));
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

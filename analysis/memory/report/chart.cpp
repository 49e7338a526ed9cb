#include "analysis/memory/report/chart.h"

#include <algorithm>
#include <cmath>

#include "analysis/memory/report/report.h"
#include "base/html.h"
#include "base/text.h"

namespace cudump::memory {
namespace {

constexpr int picture_width = 1200, picture_height = 440;
constexpr double plot_left = 80, plot_right = 1170, plot_top = 44, plot_bottom = 410, text_height = 17;

// The least of 1, 2 or 5 times a power of ten that is as large.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const int factor : {1, 2, 5})
    if (factor * power >= least) return factor * power;
  return 10 * power;
}

class Plot {
 public:
  Plot(int64_t slice_length, size_t slices, uint64_t most_bytes)
      : slice_seconds_(seconds(slice_length)),
        all_seconds_(slice_seconds_ * static_cast<double>(slices)),
        most_bytes_(1.03 * static_cast<double>(std::max<uint64_t>(most_bytes, 1))) {}

  std::string axes() const {
    std::string svg;
    const double unit = std::pow(1024, std::floor(std::log2(most_bytes_) / 10));
    const double byte_step = std::max(1.0, unit * round_step(most_bytes_ / unit / 6));
    for (int tick = 0; tick * byte_step < std::min(most_bytes_, 0x1p64); ++tick) {
      const double bytes = tick * byte_step;
      svg += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", plot_left, y_of(bytes), plot_right);
      svg += text(plot_left - 8, y_of(bytes) + 4, "end", "axis", size_text(static_cast<uint64_t>(bytes)));
    }
    const double time_step = round_step(all_seconds_ / 10);
    for (int tick = 0; tick * time_step <= all_seconds_; ++tick) {
      const double time = tick * time_step;
      svg += text(x_of(time), plot_bottom + 20, "middle", "axis", fmt::format("{:g} s", time));
    }
    return svg;
  }

  // A path's data, from the bottom left to the right edge.
  std::string steps(const std::vector<uint64_t>& bytes) const {
    std::string path = fmt::format("M{} {}", plot_left, plot_bottom);
    for (size_t at = 0; at < bytes.size(); ++at) {
      if (at != 0 && bytes[at] == bytes[at - 1]) continue;
      path += fmt::format("H{:.1f}V{:.1f}", x_of(slice_seconds_ * static_cast<double>(at)),
                          y_of(static_cast<double>(bytes[at])));
    }
    return path + fmt::format("H{}", plot_right);
  }

  // Each has a row of its own above the plot, since two are often at one time.
  std::string marker(const Chart::Marker& marker, int row) const {
    const double x = std::min(x_of(seconds(marker.time)), plot_right);
    const double y = plot_top - 8 - row * text_height;
    const bool is_on_right = x > (plot_left + plot_right) / 2;
    return fmt::format(R"(<path class="marker {}" d="M{:.1f} {}V{}"/>)", marker.css_class, x, y - 10, plot_bottom) +
           text(is_on_right ? x - 6 : x + 6, y, is_on_right ? "end" : "start", marker.css_class, marker.name);
  }

 private:
  static std::string text(double x, double y, std::string_view anchor, std::string_view css_class,
                          std::string_view words) {
    return fmt::format("<text class=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", css_class, x, y,
                       anchor, html::escaped(words));
  }
  double x_of(double time) const { return plot_left + (plot_right - plot_left) * time / all_seconds_; }
  double y_of(double bytes) const { return plot_bottom - (plot_bottom - plot_top) * bytes / most_bytes_; }

  double slice_seconds_, all_seconds_, most_bytes_;
};

std::string series_path(const Chart::Series& series, std::string_view data) {
  return fmt::format("<path class=\"{}\" d=\"{}\"><title>{}</title></path>\n", series.css_class, data,
                     html::escaped(series.name));
}

}  // namespace

std::string chart_svg(const Chart& chart) {
  const size_t slices = chart.outline.bytes.size();
  std::vector<uint64_t> tops(slices);
  for (const Chart::Series& band : chart.bands)
    for (size_t at = 0; at < slices; ++at) tops[at] += band.bytes[at];
  const Plot plot(chart.slice_length, slices, std::max(std::ranges::max(tops), std::ranges::max(chart.outline.bytes)));

  std::string svg = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="Memory over time">)", picture_width,
                                picture_height);
  svg += plot.axes();
  // Each band is filled down to the axis, and the lower ones cover it.
  for (size_t left = chart.bands.size(); left != 0; --left) {
    const Chart::Series& band = chart.bands[left - 1];
    svg += series_path(band, fmt::format("{}V{}Z", plot.steps(tops), plot_bottom));
    for (size_t at = 0; at < slices; ++at) tops[at] -= band.bytes[at];
  }
  svg += series_path(chart.outline, plot.steps(chart.outline.bytes));
  for (size_t row = 0; row < chart.markers.size(); ++row) svg += plot.marker(chart.markers[row], static_cast<int>(row));
  return svg + "</svg>\n";
}

}  // namespace cudump::memory

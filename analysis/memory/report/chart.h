// Bytes over time as an SVG picture. The page's style colours it, by class.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cudump::memory {

struct Chart {
  struct Series {
    std::string name, css_class;
    std::vector<uint64_t> bytes;  // for each slice of time; all series have as many
  };
  struct Marker {
    std::string name, css_class;
    int64_t time;
  };

  int64_t slice_length = 1;   // nanoseconds
  std::vector<Series> bands;  // stacked, the lowest first
  Series outline;
  std::vector<Marker> markers;
};

std::string chart_svg(const Chart& chart);

}  // namespace cudump::memory

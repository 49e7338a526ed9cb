#include "replay/capture/compare.h"

#include <array>
#include <cmath>

namespace cudump::replay {
namespace {

double value_of(std::string_view element, const ElementType& type) {
  std::array<char, sizeof(double)> padded{};
  element.copy(padded.data(), padded.size());
  return type.read(padded.data());
}

bool passes(const Comparison::Place& place, const Tolerance& tolerance) {
  const double error = place.error();
  return error == 0 ||
         (std::isfinite(error) && error <= tolerance.absolute + tolerance.relative * std::abs(place.recorded));
}

}  // namespace

double Comparison::Place::error() const {
  if (recorded == replayed || (std::isnan(recorded) && std::isnan(replayed))) return 0;
  return std::isnan(recorded) || std::isnan(replayed) ? INFINITY : std::abs(replayed - recorded);
}

Comparison Comparison::of(std::string_view recorded, std::string_view replayed, const ElementType& type,
                          const std::optional<Tolerance>& tolerance) {
  constexpr size_t block = 4096;
  Comparison found;
  for (size_t start = 0; start < recorded.size(); start += block) {
    if (recorded.substr(start, block) == replayed.substr(start, block)) continue;
    for (size_t at = start; at < std::min(start + block, recorded.size()); at += type.size) {
      const std::string_view one = recorded.substr(at, type.size), other = replayed.substr(at, type.size);
      if (one == other) continue;
      const Place place{at, value_of(one, type), value_of(other, type)};
      if (found.differing == 0 || place.error() > found.worst.error()) found.worst = place;
      ++found.differing;
      if (tolerance && one.size() == type.size && passes(place, *tolerance)) continue;
      if (found.failing == 0) found.first = place;
      ++found.failing;
    }
  }
  return found;
}

}  // namespace cudump::replay

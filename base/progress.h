// One line on a terminal's stderr that says how far a long command has come.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace cudump {

// For any thread.
class Progress {
 public:
  // Nothing is shown without this, nor in the first two seconds.
  static void enable();
  static void disable();
  // `total` gives 0 if it is not known, and is asked only when the line is drawn.
  static void tell(std::string_view stage, uint64_t calls, const std::function<uint64_t()>& total = {});
  // Before anything else goes to the terminal.
  static void erase();
};

}  // namespace cudump

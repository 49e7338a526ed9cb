#pragma once

#include <unistd.h>

#include <chrono>

#include "base/environment.h"
#include "base/files.h"

namespace cudump {

inline bool is_terminal(int descriptor) { return isatty(descriptor) == 1 && environment_text("TERM") != "dumb"; }

// One line of a terminal, which appears after a second and is gone at the end.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) write_all(STDERR_FILENO, "\r\x1b[K");
  }

  void show(std::string_view stage, uint64_t calls) {
    if (std::chrono::steady_clock::now() - start_ < std::chrono::seconds(1)) return;
    write_all(STDERR_FILENO, fmt::format("\rcudump: {}, {} calls\x1b[K", stage, calls));
    shown_ = true;
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool shown_ = false;
};

}  // namespace cudump

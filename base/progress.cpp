#include "base/progress.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>

#include "base/files.h"

namespace cudump {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds first_delay(2000), period(100);
constexpr std::string_view erase_line = "\r\x1b[K";

constinit std::mutex progress_lock;
constinit Clock::time_point next_drawing = Clock::time_point::max();
constinit std::atomic<bool> is_drawn = false;

}  // namespace

void Progress::enable() { next_drawing = Clock::now() + first_delay; }

void Progress::disable() {
  erase();
  const std::lock_guard lock(progress_lock);
  next_drawing = Clock::time_point::max();
}

void Progress::tell(std::string_view stage, uint64_t calls, const std::function<uint64_t()>& total) {
  const std::lock_guard lock(progress_lock);
  if (Clock::now() < next_drawing) return;
  next_drawing = Clock::now() + period;
  const uint64_t all = total ? total() : 0;
  const std::string share = all == 0 ? "" : fmt::format(" ({}%)", std::min<uint64_t>(100, 100 * calls / all));
  write_all(STDERR_FILENO, fmt::format("{}cudump: {} {} calls{}", erase_line, stage, calls, share));
  is_drawn = true;
}

void Progress::erase() {
  if (is_drawn.exchange(false)) write_all(STDERR_FILENO, erase_line);
}

}  // namespace cudump

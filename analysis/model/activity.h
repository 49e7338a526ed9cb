// What a process's threads and its GPU are still busy with.
#pragma once

#include <map>

#include "analysis/model/launch_queue.h"
#include "analysis/model/operation.h"

namespace cudump::model {

// Launches that the GPU may be running, in the order that they were asked for.
struct Unended {
  std::vector<PendingLaunch> launches;
  bool is_cut = false;  // Earlier ones are forgotten.
  bool by_breadcrumbs = false;
};

constexpr int64_t shortest_hang = 1'000'000'000;

// A call that has not returned, or a row of polls that all say "not yet".
struct OpenWait {
  enum class Kind : uint8_t { other, loads, queues, waits, polls };

  Kind kind = Kind::other;
  uint64_t seq = 0;
  uint32_t depth = 0;
  int64_t since = 0, last_seen = 0;   // nanoseconds since 1970
  std::optional<Clock> awaited = {};  // Nothing stands for all work.
  std::string object = {};            // "stream#2"
};

struct ThreadActivity {
  uint32_t tid = 0;
  uint64_t last_work = 0;
  std::optional<OpenWait> open = {};
};

class Activity {
 public:
  explicit Activity(const Order& order) : order_(order) {}

  void ask_launch(const Call& call);
  void run_launch(const Operation& launch, const Call& call, Stamp stamp);
  // Once for each call. `wait` tells what kind it is.
  void note(const Call& call, OpenWait& wait, bool is_work);
  // The call's thread is in a row of polls that may be a hang.
  bool has_polled_long(const Call& call) const;

  Unended unended(const Process& process, const std::optional<Clock>& awaited = {}) const;
  const std::map<uint32_t, ThreadActivity>& threads() const { return threads_; }
  // The call of the latest launch that is known to have ended.
  uint64_t last_ended() const;
  int64_t longest_wait() const { return longest_wait_; }
  int64_t latest_time() const { return latest_time_; }

 private:
  const Order& order_;
  LaunchQueue launches_;
  std::unordered_map<uint64_t, Breadcrumb> captured_crumbs_;  // by seq
  std::map<uint32_t, ThreadActivity> threads_;
  std::optional<bool> launches_block_;
  uint64_t last_ended_ = 0, last_work_ = 0;
  int64_t longest_wait_ = 0, latest_time_ = 0;
};

// Under CUDA_LAUNCH_BLOCKING, a launch has ended by the time that it returns.
bool launches_block(const Process& process);

}  // namespace cudump::model

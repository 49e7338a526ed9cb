// What a lane needs in order to record a query as a repeat of an earlier one, with no time stamp.
#pragma once

#include <algorithm>
#include <atomic>
#include <ctime>
#include <vector>

namespace cudump {

// Changes whenever any thread ends a call that is no query. A thread that finds it as it left it knows that no work
// of another thread has ended since its own last stamp, so its query can take that stamp's place in the order.
struct alignas(128) WorkToken {
  std::atomic<uint64_t> value = 0;
};
[[gnu::visibility("hidden")]] extern constinit WorkToken work_token;

// Steps every few milliseconds, and costs a quarter of a time stamp.
inline uint64_t coarse_time() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return static_cast<uint64_t>(now.tv_sec) << 10 | static_cast<uint64_t>(now.tv_nsec) >> 20;
}

// The queries in the lane's chunk, by hashes of their arguments and of what they wrote.
class Repeats {
 public:
  struct Query {
    uint64_t question = 0, answer = 0;
    uint32_t place = 0;  // of its enter record
  };

  Query* find(uint64_t question) {
    Query* const pair = pair_for(question);
    if (pair[0].question == question) [[likely]]
      return pair;
    return pair[1].question == question ? pair + 1 : nullptr;
  }

  void add(const Query& query) {
    Query* const pair = pair_for(query.question);
    if (pair[0].question != query.question) pair[1] = pair[0];
    pair[0] = query;
  }

  void start_chunk(size_t chunk_size) {
    queries_.assign(std::clamp<size_t>(chunk_size / 256, 8, 2048), {});
    mask_ = queries_.size() - 2;
  }

  // As they were at the lane's last stamp.
  uint64_t token = UINT64_MAX, time = 0;

 private:
  Query* pair_for(uint64_t question) { return &queries_[question >> 32 & mask_]; }

  size_t mask_ = 0;
  std::vector<Query> queries_ = std::vector<Query>(2);
};

}  // namespace cudump

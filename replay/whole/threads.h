#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace cudump::replay {

// A thread for each of the recording's, since a current context, a default stream and a capture belong to one. Only
// one runs at a time. The caller's own stands for the first.
class Threads {
 public:
  // Returns when the task has.
  void run(uint32_t thread, const std::function<void()>& task);
  void end(uint32_t thread) { workers_.erase(thread); }

 private:
  class Worker {
   public:
    ~Worker();
    void run(const std::function<void()>& task);

   private:
    void serve();

    std::mutex lock_;
    std::condition_variable changed_;
    const std::function<void()>* task_ = nullptr;
    bool is_over_ = false;
    std::thread thread_{[this] { serve(); }};
  };

  std::map<uint32_t, Worker> workers_;
};

}  // namespace cudump::replay

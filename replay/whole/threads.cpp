#include "replay/whole/threads.h"

namespace cudump::replay {

void Threads::run(uint32_t thread, const std::function<void()>& task) {
  if (thread == 0) return task();
  workers_[thread].run(task);
}

Threads::Worker::~Worker() {
  std::unique_lock guard(lock_);
  is_over_ = true;
  guard.unlock();
  changed_.notify_all();
  thread_.join();
}

void Threads::Worker::run(const std::function<void()>& task) {
  std::unique_lock guard(lock_);
  task_ = &task;
  changed_.notify_all();
  changed_.wait(guard, [&] { return task_ == nullptr; });
}

void Threads::Worker::serve() {
  std::unique_lock guard(lock_);
  while (true) {
    changed_.wait(guard, [&] { return task_ != nullptr || is_over_; });
    if (!task_) return;
    (*task_)();
    task_ = nullptr;
    changed_.notify_all();
  }
}

}  // namespace cudump::replay

#include "trace/read/format_2/helper_thread.h"

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <thread>

namespace cudump::format_2 {
namespace {

constinit std::atomic<unsigned> reading_threads = 0;

class JobQueue {
 public:
  // One that is not valid ends the work.
  void add(HelperJob job) {
    std::unique_lock held(lock_);
    jobs_.push_back(std::move(job));
    held.unlock();
    has_news_.notify_one();
  }

  void work() {
    for (HelperJob job = take(); job.valid(); job = take()) std::exchange(job, {})();
  }

 private:
  HelperJob take() {
    std::unique_lock held(lock_);
    has_news_.wait(held, [&] { return !jobs_.empty(); });
    HelperJob job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  std::mutex lock_;
  std::condition_variable has_news_;
  std::deque<HelperJob> jobs_;
};

struct ReadingThread {
  ReadingThread() { ++reading_threads; }
  ReadingThread(const ReadingThread&) = delete;
  ReadingThread& operator=(const ReadingThread&) = delete;
  ~ReadingThread() {
    --reading_threads;
    if (jobs && !is_forked()) jobs->add({});
  }

  // Its helper has then stayed behind in the parent.
  bool is_forked() const { return process != getpid(); }

  const pid_t process = getpid();
  std::shared_ptr<JobQueue> jobs;
};

thread_local ReadingThread own_thread;

}  // namespace

bool has_lost_helper() { return own_thread.is_forked(); }

bool may_have_helper() {
  static const unsigned cores = std::thread::hardware_concurrency();
  return !has_lost_helper() && 2 * reading_threads <= cores;
}

void give_to_helper(HelperJob job) {
  if (!own_thread.jobs) {
    auto jobs = std::make_shared<JobQueue>();
    try {
      std::thread(&JobQueue::work, jobs).detach();
    } catch (const std::system_error&) {  // No more threads are allowed.
      return job();
    }
    own_thread.jobs = std::move(jobs);
  }
  own_thread.jobs->add(std::move(job));
}

}  // namespace cudump::format_2

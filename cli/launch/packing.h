#pragma once

#include <condition_variable>
#include <map>
#include <set>
#include <thread>

#include "trace/write/packer.h"

namespace cudump {

// Packs for the processes of one `cudump run` while they record, so that they need not, and finishes each one's files
// when it ends.
class Packing {
 public:
  struct Outcome {
    size_t processes = 0, running = 0;
    std::set<std::string> problems;
    std::map<std::string, int64_t> ended;  // when each was seen to have, in nanoseconds since 1970, by its folder
  };

  Packing(std::filesystem::path trace, std::string token);
  Packing(const Packing&) = delete;
  Packing& operator=(const Packing&) = delete;
  ~Packing() { stop(); }

  // On a thread of its own, which has the caller's signal mask.
  void start();
  // Once the program has ended. A process that it has left behind goes on packing for itself.
  Outcome finish(const std::function<bool()>& goes_on);

 private:
  struct Served {
    Served(const std::filesystem::path& folder, std::unique_ptr<BufferFile> file);

    std::unique_ptr<BufferFile> buffer;
    DiskBudget budget;
    Packer packer;
    uint64_t closings = 0;  // that have been seen to
  };

  void stop();
  void serve();
  void find_processes();
  bool pack_closed_chunks(Served& process);
  bool has_ended(const std::string& name, Served& process) const;
  void finish_ended(const std::function<bool()>& goes_on);

  std::filesystem::path trace_;
  std::string token_;
  std::set<std::string> seen_;
  std::map<std::string, Served> served_;
  Outcome outcome_;

  std::thread thread_;
  std::mutex lock_;
  std::condition_variable wake_;
  std::atomic<bool> is_stopping_ = false;
};

// True if some process has inherited this run's variables, and so may yet record.
bool has_living_descendant(const std::string& token);

}  // namespace cudump

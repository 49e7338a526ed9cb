// Collapses the repeated sequences of each thread, as the calls stream by.
#pragma once

#include <map>
#include <memory>
#include <queue>

#include "analysis/calls/memo.h"
#include "analysis/fold/fold_key.h"

namespace cudump {

// What the repeats of a call share.
struct FoldedCall {
  struct Use {
    ObjectId object;
    uint32_t ordinal;  // among the objects of the call that made it
    uint64_t made_at;  // that call's position, or 0 if it has left the window or is on another thread
  };

  std::string text;  // its lines, or its JSON object, without the last newline
  uint64_t shape = 0;
  std::vector<Use> uses;
};

struct Folded;
// Loops share a round only if they share its calls, and then the places that its items give are those of the first.
using SharedRound = std::shared_ptr<const std::vector<Folded>>;

// A call, or a loop.
struct Folded {
  std::span<const Folded> body() const { return round ? *round : std::span<const Folded>(); }

  std::shared_ptr<const FoldedCall> call;
  SharedRound round;  // of a loop: its first
  uint64_t count = 1;
  const Process* process = nullptr;
  uint32_t tid = 0;
  uint64_t first_seq = 0, last_seq = 0;

  uint64_t position = 0;  // of its first call, among the thread's
  uint64_t shape = 0;
  size_t weight = 0;  // bytes of memory
};

void append_folded(std::string& out, const Folded& item, size_t indent = 0);
void write_json(JsonWriter& json, const Folded& item);

class Folder {
 public:
  // For all threads together. A loop is found if two of its rounds fit.
  static constexpr size_t window_bytes = size_t{32} << 20;

  Folder();
  ~Folder();

  std::shared_ptr<const FoldedCall> add(const Call& call, const FoldKey& key, std::string text);
  // For a later call of the same thread that reads the same, and that has made no object.
  void add_again(const Call& call, const std::shared_ptr<const FoldedCall>& earlier);
  bool is_full() const { return weight_ > window_bytes; }
  bool empty() const { return fronts_.empty(); }
  // Removes the item that began first.
  Folded take();

 private:
  class Thread;
  using ThreadId = std::pair<const Process*, uint32_t>;

  Thread& thread_of(const Call& call);

  std::map<ThreadId, std::unique_ptr<Thread>> threads_;
  Thread* last_thread_ = nullptr;
  using Front = std::pair<uint64_t, Thread*>;  // with the seq of its oldest item
  std::priority_queue<Front, std::vector<Front>, std::greater<>> fronts_;
  size_t weight_ = 0;
  Memo<SharedRound> rounds_;
};

}  // namespace cudump

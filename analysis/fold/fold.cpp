#include "analysis/fold/fold.h"

#include <algorithm>
#include <deque>

#include "analysis/fold/repeats.h"
#include "analysis/fold/ring.h"

namespace cudump {
namespace {

constexpr size_t max_births = size_t{1} << 16;
constexpr uint32_t forgotten = UINT32_MAX;
// What an item costs beyond its text and uses, with its share of the indexes.
constexpr size_t item_overhead = 256;
using Use = FoldedCall::Use;

uint64_t shape_of(const Folded& item) { return item.call ? item.shape : mix(item.shape, item.count); }

// Compares the items of two rounds. An object is the same in both, or each round made its own at the same point.
struct Rounds {
  uint64_t start, shift;  // where the first begins, and how many calls later the second does

  bool agree(const Use& a, const Use& b) const {
    if (a.made_at < start) return a.object == b.object;
    return a.ordinal != forgotten && a.ordinal == b.ordinal && a.made_at + shift == b.made_at;
  }
  bool agree(const Folded& a, const Folded& b) const {
    const auto each = [this](const auto& x, const auto& y) { return agree(x, y); };
    if (a.shape != b.shape || a.count != b.count) return false;
    if (a.call && b.call) return std::ranges::equal(a.call->uses, b.call->uses, each);
    return std::ranges::equal(a.body, b.body, each);
  }
};

}  // namespace

// A stack of items, whose top is reduced after each call: into one more round of a loop, or into a new loop.
class Folder::Thread {
 public:
  // Positions go on rising when a thread comes back into the window, as the uses of its calls are kept.
  Thread(ThreadId id, uint64_t first_seq) : id_(std::move(id)), calls_(first_seq) {}

  const ThreadId& id() const { return id_; }
  bool empty() const { return items_.size() == 0; }
  size_t weight() const { return weight_ + births_.size() * sizeof(Use); }
  const Folded& front() const { return items_[items_.first()]; }

  // For the call that is added next.
  std::vector<Use> note_objects(const FoldKey& key) {
    for (ObjectId object = key.made_after; object != key.made_through; ++object)
      births_.push_back({object + 1, object - key.made_after, calls_ + 1});
    for (; births_.size() > max_births; births_.pop_front()) {
      last_forgotten_ = births_.front();
      first_forgotten_ = std::min(first_forgotten_, last_forgotten_.object);
    }
    std::vector<Use> uses;
    uses.reserve(key.objects.size());
    for (const ObjectId object : key.objects) uses.push_back(use_of(object));
    return uses;
  }

  void add(const Call& call, const std::shared_ptr<const FoldedCall>& shared) {
    ++calls_;
    if (is_loop_of(*shared))
      count_round(call.seq);
    else
      push_call(call, shared);
    const auto extends = [this](size_t index) { return extend_loop(index); };
    const auto starts = [this](size_t length) { return start_loop(length); };
    while (repeats_.find_due_loop(extends) || repeats_.find_twice(starts)) {
    }
  }

  Folded take_front() {
    Folded item = std::move(items_[items_.first()]);
    items_.drop_front();
    repeats_.drop_front();
    weight_ -= item.weight;
    while (!births_.empty() && (empty() || births_.front().made_at < front().position)) births_.pop_front();
    return item;
  }

 private:
  Use use_of(ObjectId object) const {
    // It may be as young as the last one that was dropped.
    if (object >= first_forgotten_ && object <= last_forgotten_.object)
      return {object, forgotten, last_forgotten_.made_at};
    const auto found = std::ranges::lower_bound(births_, object, {}, &Use::object);
    return found != births_.end() && found->object == object ? *found : Use{object, 0, 0};
  }

  // Whether the top is a loop of nothing but this call, which the rounds need not be compared for.
  bool is_loop_of(const FoldedCall& call) const {
    if (empty() || items_.top().body.size() != 1) return false;
    const Folded& round = items_.top().body.front();
    const auto is_older = [&](const Use& use) { return use.made_at < round.position; };
    return round.call.get() == &call && std::ranges::all_of(call.uses, is_older);
  }

  void push_call(const Call& call, const std::shared_ptr<const FoldedCall>& shared) {
    Folded& item = items_.push();
    item.call = shared;
    item.count = 1;
    item.process = call.process;
    item.tid = call.tid;
    item.first_seq = item.last_seq = call.seq;
    item.position = calls_;
    item.shape = shared->shape;
    item.weight = item_overhead + shared->text.size() + shared->uses.size() * sizeof(Use);
    weight_ += item.weight;
    repeats_.push(item.shape, 0);
  }

  void push_loop(Folded loop) {
    weight_ += loop.weight;
    repeats_.push(shape_of(loop), loop.body.size());
    items_.push() = std::move(loop);
  }

  // Of the loop at the top.
  void count_round(uint64_t last_seq) {
    Folded& loop = items_.top();
    ++loop.count;
    loop.last_seq = last_seq;
    repeats_.pop();
    repeats_.push(shape_of(loop), loop.body.size());
  }

  void pop() {
    Folded& item = items_.top();
    weight_ -= item.weight;
    item.call.reset();
    item.body = std::vector<Folded>();
    items_.pop();
    repeats_.pop();
  }

  // Whether the top items are another round of those that `earlier` gives.
  template <class Earlier>
  bool top_repeats(size_t length, Earlier earlier) {
    const size_t top = items_.end() - length;
    const Rounds rounds{earlier(0).position, items_[top].position - earlier(0).position};
    for (size_t offset = length; offset-- > 0;)
      if (!rounds.agree(earlier(offset), items_[top + offset])) return false;
    return true;
  }

  // Gives the seq of the last call that it dropped.
  uint64_t drop_round(size_t length) {
    const uint64_t last_seq = items_.top().last_seq;
    for (; length != 0; --length) pop();
    return last_seq;
  }

  bool extend_loop(size_t index) {
    const std::vector<Folded>& body = items_[index].body;
    if (!top_repeats(body.size(), [&](size_t offset) -> const Folded& { return body[offset]; })) return false;
    count_round(drop_round(body.size()));
    return true;
  }

  bool start_loop(size_t length) {
    const size_t start = items_.end() - 2 * length;
    if (!top_repeats(length, [&](size_t offset) -> const Folded& { return items_[start + offset]; })) return false;
    const Folded& head = items_[start];
    Folded loop{.count = 2,
                .process = head.process,
                .tid = head.tid,
                .first_seq = head.first_seq,
                .position = head.position,
                .shape = repeats_.hash_of(start, length),
                .weight = item_overhead};
    loop.last_seq = drop_round(length);
    loop.body.reserve(length);
    for (size_t index = start; index < start + length; ++index) {
      loop.weight += items_[index].weight;
      loop.body.push_back(std::move(items_[index]));
    }
    drop_round(length);
    push_loop(std::move(loop));
    return true;
  }

  ThreadId id_;
  Ring<Folded> items_;
  Repeats repeats_;  // in step with the items
  std::deque<Use> births_;
  ObjectId first_forgotten_ = UINT32_MAX;
  Use last_forgotten_{};
  uint64_t calls_;
  size_t weight_ = 0;
};

Folder::Folder() = default;
Folder::~Folder() = default;

Folder::Thread& Folder::thread_of(const Call& call) {
  const ThreadId id{call.process, call.thread};
  if (last_thread_ && last_thread_->id() == id) return *last_thread_;
  std::unique_ptr<Thread>& thread = threads_[id];
  if (!thread) {
    thread = std::make_unique<Thread>(id, call.seq);
    fronts_.emplace(call.seq, thread.get());
  }
  last_thread_ = thread.get();
  return *thread;
}

std::shared_ptr<const FoldedCall> Folder::add(const Call& call, const FoldKey& key, std::string text) {
  Thread& thread = thread_of(call);
  weight_ -= thread.weight();
  auto shared = std::make_shared<const FoldedCall>(FoldedCall{std::move(text), key.shape, thread.note_objects(key)});
  thread.add(call, shared);
  weight_ += thread.weight();
  return shared;
}

void Folder::add_again(const Call& call, const std::shared_ptr<const FoldedCall>& earlier) {
  Thread& thread = thread_of(call);
  weight_ -= thread.weight();
  thread.add(call, earlier);
  weight_ += thread.weight();
}

Folded Folder::take() {
  Thread& thread = *fronts_.top().second;
  fronts_.pop();
  weight_ -= thread.weight();
  Folded item = thread.take_front();
  weight_ += thread.weight();
  if (thread.empty()) {
    last_thread_ = nullptr;
    threads_.erase(threads_.find(thread.id()));
  } else {
    fronts_.emplace(thread.front().first_seq, &thread);
  }
  return item;
}

}  // namespace cudump

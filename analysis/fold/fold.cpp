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
constexpr size_t item_overhead = 256, heaviest_shared_round = 4096;
using Use = FoldedCall::Use;

uint64_t shape_of(const Folded& item) { return item.call ? item.shape : mix(item.shape, item.count); }

uint64_t identity_of(const Folded& item) {
  return mix(reinterpret_cast<uintptr_t>(item.call.get()) + reinterpret_cast<uintptr_t>(item.round.get()), item.count);
}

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
    return std::ranges::equal(a.body(), b.body(), each);
  }
};

}  // namespace

// A stack of items, whose top is reduced after each call: into one more round of a loop, or into a new loop.
class Folder::Thread {
 public:
  // Positions go on rising when a thread comes back into the window, as the uses of its calls are kept.
  Thread(ThreadId id, uint64_t first_seq, Memo<SharedRound>& rounds)
      : id_(std::move(id)), rounds_(rounds), calls_(first_seq) {}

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
    fetch_ahead();
    Folded item = std::move(items_[items_.first()]);
    items_.drop_front();
    repeats_.drop_front();
    weight_ -= item.weight;
    while (!births_.empty() && (empty() || births_.front().made_at < front().position)) births_.pop_front();
    return item;
  }

 private:
  // Items have left the processor's caches by the time that they are printed. Each step follows the last one's link.
  void fetch_ahead() const {
    constexpr size_t step = 4, cache_line = 64;
    if (items_.size() <= 3 * step) return;
    const auto ahead = [&](size_t steps) -> const Folded& { return items_[items_.first() + steps * step]; };
    items_.fetch(items_.first() + 3 * step);
    __builtin_prefetch(ahead(2).call.get());
    const FoldedCall* const call = ahead(1).call.get();
    if (!call) return;
    __builtin_prefetch(call->uses.data());
    for (size_t at = 0; at < call->text.size(); at += cache_line) __builtin_prefetch(&call->text[at]);
  }

  Use use_of(ObjectId object) const {
    // It may be as young as the last one that was dropped.
    if (object >= first_forgotten_ && object <= last_forgotten_.object)
      return {object, forgotten, last_forgotten_.made_at};
    const auto found = std::ranges::lower_bound(births_, object, {}, &Use::object);
    return found != births_.end() && found->object == object ? *found : Use{object, 0, 0};
  }

  // Whether the top is a loop of nothing but this call, which the rounds need not be compared for.
  bool is_loop_of(const FoldedCall& call) const {
    if (empty() || items_.top().body().size() != 1) return false;
    const Folded& loop = items_.top();
    const auto is_older = [&](const Use& use) { return use.made_at < loop.position; };
    return loop.body().front().call.get() == &call && std::ranges::all_of(call.uses, is_older);
  }

  void push_call(const Call& call, const std::shared_ptr<const FoldedCall>& shared) {
    items_.fetch(items_.end() + 8);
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
    repeats_.push(shape_of(loop), loop.body().size());
    items_.push() = std::move(loop);
  }

  // Of the loop at the top.
  void count_round(uint64_t last_seq) {
    Folded& loop = items_.top();
    ++loop.count;
    loop.last_seq = last_seq;
    repeats_.pop();
    repeats_.push(shape_of(loop), loop.body().size());
  }

  void pop() {
    Folded& item = items_.top();
    weight_ -= item.weight;
    item.call.reset();
    item.round.reset();
    items_.pop();
    repeats_.pop();
  }

  // Whether the top items are another round of those that `earlier` gives, which begin at `position`.
  template <class Earlier>
  bool top_repeats(size_t length, uint64_t position, Earlier earlier) {
    const size_t top = items_.end() - length;
    const Rounds rounds{position, items_[top].position - position};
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
    const std::span<const Folded> body = items_[index].body();
    const auto earlier = [&](size_t offset) -> const Folded& { return body[offset]; };
    if (!top_repeats(body.size(), items_[index].position, earlier)) return false;
    count_round(drop_round(body.size()));
    return true;
  }

  bool start_loop(size_t length) {
    const size_t start = items_.end() - 2 * length;
    const Folded& head = items_[start];
    const auto earlier = [&](size_t offset) -> const Folded& { return items_[start + offset]; };
    if (!top_repeats(length, head.position, earlier)) return false;
    Folded loop{.count = 2,
                .process = head.process,
                .tid = head.tid,
                .first_seq = head.first_seq,
                .position = head.position,
                .shape = repeats_.hash_of(start, length),
                .weight = item_overhead};
    loop.last_seq = drop_round(length);
    for (size_t index = start; index < start + length; ++index) loop.weight += items_[index].weight;
    loop.round = round_from(start, loop.weight <= heaviest_shared_round);
    drop_round(length);
    push_loop(std::move(loop));
    return true;
  }

  // Of the items from `start` on. Most loops are short rows of the same few queries, and share one that stays in the
  // caches.
  SharedRound round_from(size_t start, bool may_share) {
    uint64_t key = 0;
    for (size_t index = start; may_share && index < items_.end(); ++index) key = mix(key, identity_of(items_[index]));
    return rounds_.get(key, [&] {
      std::vector<Folded> round;
      round.reserve(items_.end() - start);
      for (size_t index = start; index < items_.end(); ++index) round.push_back(std::move(items_[index]));
      return std::make_shared<const std::vector<Folded>>(std::move(round));
    });
  }

  ThreadId id_;
  Memo<SharedRound>& rounds_;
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
    thread = std::make_unique<Thread>(id, call.seq, rounds_);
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

#include "analysis/fold/fold.h"

#include <algorithm>
#include <deque>

namespace cudump {
namespace {

// A loop's second round is looked for where the last few items were seen before, at the nearest such places.
constexpr size_t gram_length = 4;
constexpr int max_candidates = 256;
constexpr size_t max_births = size_t{1} << 16;
constexpr uint32_t forgotten = UINT32_MAX;
// What an item costs beyond its text and uses, with its share of the indexes.
constexpr size_t item_overhead = 256;
constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
constexpr size_t none = 0;

uint64_t power(size_t exponent) {
  uint64_t result = 1;
  for (uint64_t base = multiplier; exponent != 0; exponent >>= 1, base *= base)
    if ((exponent & 1) != 0) result *= base;
  return result;
}

uint64_t shape_of(const Folded& item) {
  if (item.body.empty()) return item.shape;
  const uint64_t mixed = (item.shape + item.count) * multiplier;
  return mixed ^ mixed >> 29;
}

// Compares the items of two rounds. An object is the same in both, or each round made its own at the same point.
struct Rounds {
  uint64_t start, shift;  // where the first begins, and how many calls later the second does

  bool agree(const Folded::Use& a, const Folded::Use& b) const {
    if (a.made_at < start) return a.object == b.object;
    return a.ordinal != forgotten && a.ordinal == b.ordinal && a.made_at + shift == b.made_at;
  }
  bool agree(const Folded& a, const Folded& b) const {
    const auto each = [this](const auto& x, const auto& y) { return agree(x, y); };
    return a.shape == b.shape && a.count == b.count && std::ranges::equal(a.uses, b.uses, each) &&
           std::ranges::equal(a.body, b.body, each);
  }
};

// The newest index with each key. Each item keeps the one before it, so that they form chains.
class Chains {
 public:
  size_t newest(uint64_t key) const {
    const auto found = heads_.find(key);
    return found == heads_.end() ? none : found->second;
  }
  size_t link(uint64_t key, size_t index) { return std::exchange(heads_[key], index); }
  // Takes out the newest or the oldest of a chain. `first` is the lowest index that is still held.
  void unlink(uint64_t key, size_t index, size_t previous, size_t first) {
    if (newest(key) != index) return;
    if (previous >= first)
      heads_[key] = previous;
    else
      heads_.erase(key);
  }

 private:
  std::unordered_map<uint64_t, size_t> heads_;
};

}  // namespace

// A stack of items, whose top is reduced after each call: into one more round of a loop, or into a new loop.
class Folder::Thread {
 public:
  bool empty() const { return slots_.empty(); }
  size_t weight() const { return weight_ + births_.size() * birth_weight; }
  const Folded& front() const { return slots_.front().item; }

  void add(Folded call, const FoldKey& key) {
    call.position = ++calls_;
    for (ObjectId object = key.made_after; object != key.made_through; ++object)
      births_.push_back({object + 1, object - key.made_after, call.position});
    for (; births_.size() > max_births; births_.pop_front()) {
      last_forgotten_ = births_.front();
      first_forgotten_ = std::min(first_forgotten_, last_forgotten_.object);
    }
    for (const ObjectId object : key.objects) call.uses.push_back(use_of(object));
    call.weight = item_overhead + call.text.capacity() + call.uses.capacity() * sizeof(Folded::Use);
    push(std::move(call));
    while (extend_loop() || start_loop()) {
    }
  }

  Folded take_front() {
    Folded item = release(first_);
    slots_.pop_front();
    ++first_;
    while (!births_.empty() && (empty() || births_.front().made_at < front().position)) births_.pop_front();
    return item;
  }

 private:
  struct Slot {
    Folded item;
    uint64_t hash_before = 0, hash_after = 0;  // rolling, over the shapes of the stack
    uint64_t gram = 0;
    size_t same_gram = none, same_due = none;
  };
  static constexpr size_t birth_weight = sizeof(Folded::Use);

  size_t end() const { return first_ + slots_.size(); }
  Slot& at(size_t index) { return slots_[index - first_]; }
  uint64_t hash_of(size_t from, size_t length) {
    return at(from + length - 1).hash_after - at(from).hash_before * power(length);
  }

  Folded::Use use_of(ObjectId object) const {
    // It may be as young as the last one that was dropped.
    if (object >= first_forgotten_ && object <= last_forgotten_.object)
      return {object, forgotten, last_forgotten_.made_at};
    const auto found = std::ranges::lower_bound(births_, object, {}, &Folded::Use::object);
    return found != births_.end() && found->object == object ? *found : Folded::Use{object, 0, 0};
  }

  void push(Folded item) {
    const size_t index = end();
    const uint64_t before = empty() ? 0 : slots_.back().hash_after;
    const uint64_t after = before * multiplier + shape_of(item);
    weight_ += item.weight;
    Slot& slot = slots_.emplace_back(Slot{std::move(item), before, after});
    const size_t length = std::min(gram_length, slots_.size());
    slot.gram = hash_of(end() - length, length);
    slot.same_gram = grams_.link(slot.gram, index);
    if (!slot.item.body.empty()) slot.same_due = due_.link(index + slot.item.body.size(), index);
  }

  Folded release(size_t index) {
    Slot& slot = at(index);
    grams_.unlink(slot.gram, index, slot.same_gram, first_);
    if (!slot.item.body.empty()) due_.unlink(index + slot.item.body.size(), index, slot.same_due, first_);
    weight_ -= slot.item.weight;
    return std::move(slot.item);
  }

  Folded pop() {
    Folded item = release(end() - 1);
    slots_.pop_back();
    return item;
  }

  // Whether the top items are another round of those that `earlier` gives.
  template <class Earlier>
  bool top_repeats(size_t length, Earlier earlier) {
    const size_t top = end() - length;
    const Rounds rounds{earlier(0).position, at(top).item.position - earlier(0).position};
    for (size_t offset = length; offset-- > 0;)
      if (!rounds.agree(earlier(offset), at(top + offset).item)) return false;
    return true;
  }

  // Gives the seq of the last call that it dropped.
  uint64_t drop_round(size_t length) {
    const uint64_t last_seq = slots_.back().item.last_seq;
    for (; length != 0; --length) pop();
    return last_seq;
  }

  bool extend_loop() {
    for (size_t index = due_.newest(end() - 1); index >= first_; index = at(index).same_due) {
      const std::vector<Folded>& body = at(index).item.body;
      if (!top_repeats(body.size(), [&](size_t offset) -> const Folded& { return body[offset]; })) continue;
      const uint64_t last_seq = drop_round(body.size());
      Folded loop = pop();
      ++loop.count;
      loop.last_seq = last_seq;
      push(std::move(loop));
      return true;
    }
    return false;
  }

  bool start_loop(size_t length) {
    if (2 * length > slots_.size()) return false;
    const size_t start = end() - 2 * length;
    if (shape_of(at(start).item) != shape_of(at(start + length).item)) return false;
    const uint64_t shape = hash_of(start, length);
    if (shape != hash_of(start + length, length) ||
        !top_repeats(length, [&](size_t offset) -> const Folded& { return at(start + offset).item; }))
      return false;
    const Folded& head = at(start).item;
    Folded loop{.count = 2,
                .process = head.process,
                .tid = head.tid,
                .first_seq = head.first_seq,
                .position = head.position,
                .shape = shape,
                .weight = item_overhead};
    loop.last_seq = drop_round(length);
    loop.body.resize(length);
    while (length-- > 0) {
      loop.body[length] = pop();
      loop.weight += loop.body[length].weight;
    }
    push(std::move(loop));
    return true;
  }

  bool start_loop() {
    for (size_t length = 1; length < gram_length; ++length)
      if (start_loop(length)) return true;
    size_t index = slots_.back().same_gram;
    for (int tried = 0; index >= first_ && tried < max_candidates; ++tried, index = at(index).same_gram)
      if (start_loop(end() - 1 - index)) return true;
    return false;
  }

  std::deque<Slot> slots_;
  size_t first_ = none + 1;  // the index of the front slot
  Chains grams_;
  Chains due_;  // loops, by the index at which their next round would end
  std::deque<Folded::Use> births_;
  ObjectId first_forgotten_ = UINT32_MAX;
  Folded::Use last_forgotten_{};
  uint64_t calls_ = 0;
  size_t weight_ = 0;
};

Folder::Folder() = default;
Folder::~Folder() = default;

void Folder::add(const Call& call, const FoldKey& key, std::string text) {
  const ThreadId id{call.process, call.thread};
  std::unique_ptr<Thread>& thread = threads_[id];
  if (!thread) {
    thread = std::make_unique<Thread>();
    fronts_[call.seq] = id;
  }
  weight_ -= thread->weight();
  thread->add({.text = std::move(text),
               .process = call.process,
               .tid = call.tid,
               .first_seq = call.seq,
               .last_seq = call.seq,
               .shape = key.shape},
              key);
  weight_ += thread->weight();
}

Folded Folder::take() {
  const ThreadId id = fronts_.extract(fronts_.begin()).mapped();
  Thread& thread = *threads_.at(id);
  weight_ -= thread.weight();
  Folded item = thread.take_front();
  weight_ += thread.weight();
  if (thread.empty())
    threads_.erase(id);
  else
    fronts_[thread.front().first_seq] = id;
  return item;
}

}  // namespace cudump

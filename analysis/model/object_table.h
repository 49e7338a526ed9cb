#pragma once

#include <deque>
#include <memory>

#include "analysis/model/objects.h"

namespace cudump::model {

// A value for some of the objects. Ids are dense, so this takes fewer cache misses than a hash table.
// Values stay in place, and the room of an erased one is used again.
template <class T>
class ObjectTable {
 public:
  T* find(ObjectId id) const {
    const Page* const page = id / page_size < pages_.size() ? pages_[id / page_size].get() : nullptr;
    return page ? page->values[id % page_size] : nullptr;
  }

  T& operator[](ObjectId id) {
    T* const known = find(id);
    return known ? *known : add(id);
  }

  void erase(ObjectId id) {
    if (!find(id)) return;
    std::unique_ptr<Page>& page = pages_[id / page_size];
    *spare_.emplace_back(std::exchange(page->values[id % page_size], nullptr)) = T{};
    --page->count;
    if (page->count == 0) spare_page_ = std::move(page);
  }

  bool empty() const { return room_.size() == spare_.size(); }

  template <class Visit>
  void for_each(Visit&& visit) const {
    for (ObjectId id = 0; id < pages_.size() * page_size; ++id)
      if (T* const value = find(id)) visit(id, *value);
  }

 private:
  static constexpr size_t page_size = 64;

  // Most objects soon end, and then the pages of their ids go too.
  struct Page {
    std::array<T*, page_size> values{};
    size_t count = 0;
  };

  [[gnu::noinline]] T& add(ObjectId id) {
    if (id / page_size >= pages_.size()) pages_.resize(id / page_size + 1);
    std::unique_ptr<Page>& page = pages_[id / page_size];
    if (!page) page = spare_page_ ? std::move(spare_page_) : std::make_unique<Page>();
    if (spare_.empty()) spare_.push_back(&room_.emplace_back());
    T* const value = spare_.back();
    spare_.pop_back();
    page->values[id % page_size] = value;
    ++page->count;
    return *value;
  }

  std::vector<std::unique_ptr<Page>> pages_;
  std::unique_ptr<Page> spare_page_;
  std::vector<T*> spare_;
  std::deque<T> room_;
};

}  // namespace cudump::model

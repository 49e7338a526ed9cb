#pragma once

#include <utility>
#include <vector>

namespace cudump {

// A stack whose front can be dropped, while the indices of the rest keep their meaning. No index is 0.
// A place that is given up keeps its value until it is used again.
template <class T>
class Ring {
 public:
  size_t first() const { return first_; }
  size_t end() const { return end_; }
  size_t size() const { return end_ - first_; }
  size_t capacity() const { return values_.size(); }  // a power of two

  T& operator[](size_t index) { return values_[index & mask_]; }
  const T& operator[](size_t index) const { return values_[index & mask_]; }
  T& top() { return (*this)[end_ - 1]; }
  const T& top() const { return (*this)[end_ - 1]; }

  // Into the processor's caches.
  void fetch(size_t index) const {
    const auto* const bytes = reinterpret_cast<const char*>(&(*this)[index]);
    __builtin_prefetch(bytes);
    __builtin_prefetch(bytes + sizeof(T) - 1);
  }

  T& push() {
    if (size() == mask_ + 1) grow();
    ++end_;
    return top();
  }
  void pop() { --end_; }
  void drop_front() { ++first_; }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<T> larger(2 * capacity());
    for (size_t index = first_; index < end_; ++index) larger[index % larger.size()] = std::move((*this)[index]);
    values_ = std::move(larger);
    mask_ = capacity() - 1;
  }

  std::vector<T> values_ = std::vector<T>(1);
  size_t mask_ = 0, first_ = 1, end_ = 1;
};

}  // namespace cudump

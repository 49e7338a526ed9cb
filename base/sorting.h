// Each use of std::stable_sort takes half a second to compile. What is not sorted for every call shares this one.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace cudump {

// The numbers below `count`, in the order of `less`.
std::vector<size_t> stable_order(size_t count, const std::function<bool(size_t, size_t)>& less);

// As std::ranges::stable_sort.
template <class T, class Less = std::less<>, class Key = std::identity>
void sort_stably(std::vector<T>& items, const Less& less = {}, const Key& key = {}) {
  if (items.size() < 2) return;
  const auto is_less = [&](size_t a, size_t b) { return less(std::invoke(key, items[a]), std::invoke(key, items[b])); };
  std::vector<T> sorted;
  sorted.reserve(items.size());
  for (const size_t index : stable_order(items.size(), is_less)) sorted.push_back(std::move(items[index]));
  items.swap(sorted);
}

}  // namespace cudump

#include "analysis/diff/subjects.h"

#include <algorithm>

#include "base/text.h"

namespace cudump::diff {

uint32_t Subjects::add(uint64_t hash, Subject subject) {
  constexpr uint32_t most_subjects = (1 << 20) - 1;
  const std::lock_guard lock(lock_);
  const auto [entry, is_new] = by_hash_.try_emplace(hash, std::min<size_t>(subjects_.size(), most_subjects));
  // The runs may have been recorded by two releases. The one that knows more of the function counts.
  if (!is_new) subjects_[entry->second].traits = std::max(subjects_[entry->second].traits, subject.traits);
  if (is_new && subjects_.size() <= most_subjects) subjects_.push_back(std::move(subject));
  return entry->second;
}

uint32_t Subjects::add(const Flattener& call, bool is_chosen) {
  const std::string kernel = call.kernel() ? printable(call.kernel()->signature) : "";
  return add(call.subject(), {0, is_chosen, call.traits(), call.name(), kernel});
}

std::vector<Traits> Subjects::traits() const {
  const std::lock_guard lock(lock_);
  std::vector<Traits> all(subjects_.size());
  std::ranges::transform(subjects_, all.begin(), &Subject::traits);
  return all;
}

uint32_t Subjects::add_chain() { return add(0, {}); }

std::vector<uint32_t> Subjects::put_in_order() {
  constexpr uint32_t unplaced = UINT32_MAX;
  std::vector<uint32_t> numbers(subjects_.size(), unplaced);
  std::vector<Subject> ordered;
  std::unordered_map<std::string, uint16_t> function_numbers;
  for (auto& [hash, number] : by_hash_) {
    if (numbers[number] == unplaced) {
      numbers[number] = static_cast<uint32_t>(ordered.size());
      Subject& subject = ordered.emplace_back(std::move(subjects_[number]));
      subject.function = function_numbers.try_emplace(subject.name, function_numbers.size()).first->second;
    }
    number = numbers[number];
  }
  subjects_ = std::move(ordered);
  return numbers;
}

}  // namespace cudump::diff

#include "analysis/diff/forms.h"

#include <bit>

namespace cudump::diff {
namespace {

uint32_t result_of(const Call& call) {
  if (!call.finished()) return unfinished_result;
  return call.failed() ? 1 + call.result.bits % (chain_result - 1) : 0;
}

}  // namespace

uint32_t FormMaker::subject_of(const Call& call, const Flattener& flattened) {
  const auto [subject, is_new] = subject_ids_.try_emplace(flattened.subject());
  if (is_new) subject->second = subjects_.add(flattened, filter_.accepts(call));
  return subject->second;
}

uint32_t FormMaker::form_of(const Call& call, const Flattener& flattened, const LeafSums& sums, SideProcess& process) {
  const std::span<const ShortNumber> numbers = flattened.short_numbers();
  uint64_t numbers_key = reinterpret_cast<uintptr_t>(&process);
  for (const ShortNumber& number : numbers) numbers_key = mix(numbers_key + number.position, number.bits);
  const uint32_t result = result_of(call);
  uint64_t key = mix(mix(sums.shape + result, flattened.subject()), numbers_key);
  for (const Reference reference : sums.references) key = mix(key, std::bit_cast<uint64_t>(reference));
  if (const uint32_t* known = forms_.find(key)) return *known;

  const auto add_numbers = [&] {
    process.numbers.emplace_back(numbers.begin(), numbers.end());
    return static_cast<uint32_t>(process.numbers.size() - 1);
  };
  process.references.insert(process.references.end(), sums.references.begin(), sums.references.end());
  process.forms.push_back({sums.shape, numbers.empty() ? 0 : number_sets_.get(numbers_key, add_numbers),
                           static_cast<uint32_t>(process.references.size()), subject_of(call, flattened), result});
  return forms_.place(key) = static_cast<uint32_t>(process.forms.size() - 1);
}

}  // namespace cudump::diff

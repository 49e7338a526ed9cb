#include "analysis/model/device_usage.h"

#include <algorithm>

#include "base/sorting.h"

namespace cudump::model {
namespace {

std::vector<DeviceUsage::Group> grouped(const std::vector<Block>& blocks) {
  std::map<std::pair<std::string_view, uint64_t>, DeviceUsage::Group> groups;
  for (const Block& block : blocks) {
    const std::string_view function = block.maker->name;
    DeviceUsage::Group& group =
        groups.try_emplace({function, block.bytes}, DeviceUsage::Group{function, block.bytes, 0, block.made_by})
            .first->second;
    ++group.count;
    group.first_seq = std::min(group.first_seq, block.made_by);
  }
  std::vector<DeviceUsage::Group> sorted;
  sorted.reserve(groups.size());
  for (const auto& [key, group] : groups) sorted.push_back(group);
  sort_stably(sorted, std::greater(), [](const DeviceUsage::Group& group) { return group.size * group.count; });
  return sorted;
}

}  // namespace

bool DeviceUsage::observe(const Call& call, EffectReader& effects) {
  seq_ = call.seq;
  time_ = std::max(time_, call.start_time() - call.process->start_time());
  keep_time();
  changed_ = false;
  state_.observe(call, effects);
  if (call.failed() && effects.has(call, Verb::lacks_memory)) {
    Ledger& ledger = ledgers_[state_.handles().device_of(state_.handles().current_context(call))];
    if (ledger.device.out_of_memory) return false;
    std::vector<Block> alive;
    alive.reserve(ledger.alive.size());
    for (const auto& [id, block] : ledger.alive) alive.push_back(block);
    ledger.device.out_of_memory.emplace(now(ledger.device)).alive = grouped(alive);
  }
  return changed_;
}

// Slices double in length as the run goes on, so their number is bounded.
void DeviceUsage::keep_time() {
  for (; time_ / slice_length_ >= static_cast<int64_t>(most_samples); slice_length_ *= 2) {
    for (auto& [number, ledger] : ledgers_) {
      std::vector<Sample>& samples = ledger.device.samples;
      if (samples.size() % 2 != 0) samples.push_back({ledger.device.live, ledger.device.live});
      for (size_t at = 0; at < samples.size(); at += 2)
        samples[at / 2] = {samples[at + 1].live, std::max(samples[at].peak, samples[at + 1].peak)};
      samples.resize(samples.size() / 2);
    }
  }
}

void DeviceUsage::sample(Device& device) const {
  const uint64_t before = device.samples.empty() ? 0 : device.samples.back().live;
  device.samples.resize(static_cast<size_t>(time_ / slice_length_) + 1, {before, before});
  device.samples.back() = {device.live, std::max(device.samples.back().peak, device.live)};
}

void DeviceUsage::took(const Block& block) {
  Ledger& ledger = ledgers_[block.device];
  Device& device = ledger.device;
  ledger.alive[block.id] = block;
  device.live += block.bytes;
  changed_ = true;
  sample(device);
  ledger.taken_since_peak.insert(block.id);
  if (device.live <= device.peak.live) return;
  device.peak = now(device);
  ledger.ended_since_peak.clear();
  ledger.taken_since_peak = std::unordered_set<ObjectId>();
}

void DeviceUsage::gave_back(ObjectId id) {
  for (auto& [number, ledger] : ledgers_) {
    const auto block = ledger.alive.extract(id);
    if (!block) continue;
    if (ledger.taken_since_peak.erase(id) == 0) ledger.ended_since_peak.push_back(block.mapped());
    ledger.device.live -= block.mapped().bytes;
    changed_ = true;
    sample(ledger.device);
  }
}

uint64_t DeviceUsage::live(int device) const { return ledgers_.at(device).device.live; }

std::vector<int> DeviceUsage::devices() const {
  std::vector<int> numbers;
  numbers.reserve(ledgers_.size());
  for (const auto& [number, ledger] : ledgers_) numbers.push_back(number);
  return numbers;
}

DeviceUsage::Device DeviceUsage::summary(int device) {
  Ledger& ledger = ledgers_.at(device);
  sample(ledger.device);
  std::vector<Block> at_peak = ledger.ended_since_peak;
  for (const auto& [id, block] : ledger.alive)
    if (!ledger.taken_since_peak.contains(id)) at_peak.push_back(block);
  ledger.device.peak.alive = grouped(at_peak);
  return ledger.device;
}

}  // namespace cudump::model

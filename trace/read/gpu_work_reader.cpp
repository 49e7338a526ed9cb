#include "trace/read/gpu_work_reader.h"

#include <algorithm>

namespace cudump {

namespace {

// Keeps the times of a forged trace from overflowing.
constexpr int64_t longest_time = int64_t{1} << 59;

}  // namespace

GpuWorkReader::GpuWorkReader(Run& run, const Process& process) : run_(run), process_(process) {
  if (!process.lanes) return;
  records_.emplace(process.lanes->open(gpu_lane));
  const bool is_running = process.is_running();
  if (is_running) records_->source().stop_at_present();
  if (!is_running && !process.exited && process.setup.contains("cupti"))
    run_.add_gaps(
        {{Gap::Cause::dropped,
          fmt::format("GPU times are missing: process {} did not exit, so its last work has none", process.label())}});
}

std::string_view GpuWorkReader::name_of(uint64_t id) {
  if (const auto known = names_.find(id); known != names_.end()) return known->second;
  run_.refresh(process_);
  // A definition is too long for a string to hold in place, so its bytes stay where they are as more are added.
  const std::span<const std::string> all = process_.definitions(gpu_name_definition);
  for (; names_read_ < all.size(); ++names_read_) {
    const Value definition = decode(all[names_read_]);
    names_[definition.find("id").bits] = definition.find("name").body;
  }
  const auto found = names_.find(id);
  return found == names_.end() ? "(unknown)" : found->second;
}

bool GpuWorkReader::decode_work(Record record) {
  std::array<uint64_t, 9> numbers{};
  for (uint64_t& number : numbers) {
    const auto value = record.body.empty() ? std::nullopt : take_checked_value(record.body);
    if (!value) return false;
    number = value->bits;
  }
  const auto [type, work, age, duration, device, context, stream, bytes, name_id] = numbers;
  if (type > static_cast<uint64_t>(GpuWork::Type::memset)) return false;
  const int64_t start =
      process_.time_of(record.ticks) - std::clamp(static_cast<int64_t>(age), -longest_time, longest_time);
  work_ = {static_cast<GpuWork::Type>(type),
           work,
           start,
           start + static_cast<int64_t>(std::min<uint64_t>(duration, longest_time)),
           static_cast<uint32_t>(device),
           static_cast<uint32_t>(context),
           static_cast<uint32_t>(stream),
           bytes,
           name_of(name_id)};
  return true;
}

const GpuWork* GpuWorkReader::next() {
  if (!records_) return nullptr;
  bool found = false;
  std::vector<Gap> gaps;
  while (const std::optional<Record> record = found ? std::nullopt : records_->next(false)) {
    found = decode_work(*record);
    if (!found && gaps.empty()) gaps.push_back({Gap::Cause::damaged, "some GPU work is malformed"});
  }
  for (Gap& gap : records_->source().take_gaps()) gaps.push_back(std::move(gap));
  if (!gaps.empty()) {
    for (Gap& gap : gaps) gap.message.insert(0, "GPU times are missing: ");
    run_.add_gaps(std::move(gaps));  // with no process, since no call is missing
  }
  return found ? &work_ : nullptr;
}

}  // namespace cudump

#include "trace/calls/aftermath.h"

#include "base/files.h"
#include "base/numbers.h"
#include "trace/format/encoder.h"
#include "trace/format/folder.h"

namespace cudump {

bool Breadcrumb::has_ended(std::string_view page) const {
  const size_t at = sizeof(uint32_t) * slot;
  const uint32_t written = at + sizeof(uint32_t) <= page.size() ? load<uint32_t>(&page[at]) : 0;
  return written != 0 && static_cast<int32_t>(written - number) >= 0;
}

std::filesystem::path breadcrumb_file_named(std::string_view name) {
  return "/dev/shm/cudump-breadcrumbs-" + file_label(name);
}

std::filesystem::path breadcrumb_file_of(const Process& process) {
  const std::span<const std::string> named = process.definitions(breadcrumb_file_definition);
  if (named.empty() || process.is_archived || process.host != this_host()) return {};
  return breadcrumb_file_named(decode(named.back()).find("name").body);
}

std::optional<std::string> breadcrumbs_of(const Process& process) {
  const std::span<const std::string> stored = process.definitions(breadcrumbs_definition);
  if (!stored.empty()) return std::string(decode(stored.back()).find("page").body);
  const Result<FileBytes> page = map_file(breadcrumb_file_of(process), Breadcrumb::slots * sizeof(uint32_t));
  return page ? std::optional(std::string(page->bytes)) : std::nullopt;
}

std::optional<ProcessEnding> ProcessEnding::of(const Process& process) {
  const std::span<const std::string> stored = process.definitions(ending_definition);
  if (stored.empty()) return std::nullopt;
  const Value ending = decode(stored.back());
  return ProcessEnding{static_cast<int64_t>(ending.find("time").bits & (~uint64_t{0} >> 2)),
                       static_cast<uint8_t>(ending.find("status").bits),
                       static_cast<uint8_t>(ending.find("signal").bits), ending.find("program").bits != 0};
}

void ProcessEnding::write(Encoder& out) const {
  out.key("time").unsigned_int(time);
  out.key("status").unsigned_int(status);
  out.key("signal").unsigned_int(signal);
  out.key("program").boolean(is_program);
}

std::vector<Pause> Pause::all_of(const Process& process) {
  std::vector<Pause> pauses;
  for (const std::string& stored : process.definitions(pause_definition)) {
    const auto time = [&](const char* key) {
      return static_cast<int64_t>(decode(stored).find(key).bits & (~uint64_t{0} >> 2));
    };
    pauses.push_back({time("from"), time("to")});
  }
  return pauses;
}

int64_t Pause::share_of(const Process& process, int64_t start, int64_t end) {
  uint64_t share = 0;
  for (const auto& [from, to] : all_of(process))
    share = capped_sum(share, std::max<int64_t>(std::min(to == 0 ? end : to, end) - std::max(from, start), 0));
  return static_cast<int64_t>(std::min<uint64_t>(share, std::max<int64_t>(end - start, 0)));
}

void Pause::write(Encoder& out) const {
  out.key("from").unsigned_int(from);
  out.key("to").unsigned_int(to);
}

}  // namespace cudump

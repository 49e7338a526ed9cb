#include "trace/calls/process.h"

#include <sys/utsname.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "trace/calls/job.h"

namespace cudump {
namespace {

void merge(std::map<std::string, std::string>& into, const Value& map) {
  for_each_entry(map, [&](const Value& key, const Value& value) { into[std::string(key.body)] = value.body; });
}

}  // namespace

std::string ProcessName::label() const {
  if (!rank) return std::to_string(pid);
  return fmt::format("{} (rank {}{}{})", pid, *rank, host.empty() ? "" : " on ", printable(host));
}

void ProcessName::write_fields(JsonWriter& json) const {
  json.fields("pid", pid);
  if (rank) json.fields("rank", *rank, "host", host);
}

void Process::define(const Value& definition) {
  const std::string_view what = definition.find("define").body;
  if (what == "process") {
    define_process(definition);
  } else if (what == "clock") {
    define_clock(definition);
  } else if (what == "setup") {
    merge(setup, definition.find("values"));
  } else if (what == "notice") {
    const std::string_view text = definition.find("text").body;
    // Format 1 has no `everywhere`.
    const bool is_remark =
        definition.find("everywhere").bits != 0 || text.starts_with("calls through export table {INTEGRITY}");
    (is_remark ? remarks : notices).push_back(printable(text));
  } else if (what == "kernel") {
    kernels[definition.find("id").bits] = Kernel::read(definition);
  } else if (what == "own_calls") {
    own_calls[std::string(definition.find("name").body)] += definition.find("count").bits;
  } else if (what == "exit") {
    exited = true;
  } else if (what == "function") {
    const std::string name = printable(definition.find("name").body);
    raw_functions_.try_emplace(static_cast<FunctionId>(definition.find("id").bits),
                               Function{name, name, printable(definition.find("api").body), false, true});
  } else {
    other_definitions_[std::string(what)].push_back(encode([&](Encoder& out) { write_value(out, definition); }));
  }
}

void Process::define_process(const Value& definition) {
  schema_hash = definition.find("schema").body;
  pid = static_cast<uint32_t>(definition.find("pid").bits);
  host = definition.find("host").body;
  job_size = std::min<uint64_t>(definition.find("job_size").bits, largest_job);
  if (job_size != 0) rank = static_cast<uint32_t>(definition.find("rank").bits);
  run = definition.find("run").body;
  start_stamp = definition.find("start_stamp").body;
  for_each_child(definition.find("command"), [&](const Value& word) { command.emplace_back(word.body); });
  merge(environment, definition.find("environment"));
  start_ticks_ = definition.find("ticks").bits;
  start_time_ = static_cast<int64_t>(definition.find("time").bits & (~uint64_t{0} >> 2));
}

void Process::define_clock(const Value& definition) {
  const uint64_t ticks = definition.find("ticks").bits;
  if (ticks != 0) tick_length_ = static_cast<double>(definition.find("nanoseconds").bits) / static_cast<double>(ticks);
}

std::span<const std::string> Process::definitions(std::string_view what) const {
  const auto found = other_definitions_.find(what);
  return found == other_definitions_.end() ? std::span<const std::string>() : found->second;
}

const Function* Process::function(FunctionId id) const {
  if (id < schema->functions.size()) return &schema->functions[id];
  const auto found = raw_functions_.find(id);
  return found == raw_functions_.end() ? nullptr : &found->second;
}

const Kernel* Process::kernel_of(const Value& value) const {
  if (value.kind != Kind::kernel && value.kind != Kind::parameters) return nullptr;
  const auto found = kernels.find(value.at(value.kind == Kind::kernel ? 1 : 0).bits);
  return found == kernels.end() ? nullptr : &found->second;
}

bool Process::is_running() const {
  if (is_archived) return false;
  if (is_alive) return *is_alive;
  // Nothing here can see a process on another host.
  if (host != this_host()) return !exited;
  return !start_stamp.empty() && start_stamp_of(pid) == start_stamp;
}

std::string this_host() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

std::string start_stamp_of(uint32_t pid) {
  const auto stat = read_file(fmt::format("/proc/{}/stat", pid), 4096);
  const size_t name_end = stat ? stat->rfind(") ") : std::string::npos;
  if (name_end == std::string::npos) return {};
  const auto fields = split(std::string_view(*stat).substr(name_end + 2), ' ');
  constexpr size_t state = 0, threads = 17, start = 19;
  // The first thread is a zombie too while others outlive it.
  if (fields.size() <= start || (fields[state] == "Z" && fields[threads] == "1")) return {};
  return std::string(fields[start]);
}

}  // namespace cudump

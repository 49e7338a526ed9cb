#include "hold/subject.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <iterator>

#include "base/files.h"
#include "base/text.h"
#include "trace/format/folder.h"
#include "trace/read/epilogue.h"
#include "trace/read/run.h"
#include "trace/write/new_files.h"

namespace cudump::hold {
namespace {

Result<> check_reach(int pid) {
  if (start_stamp_of(pid).empty()) return fail("there is no process {}", pid);
  if (kill(pid, 0) != 0) return fail("process {} belongs to another user", pid);
  // One of its own threads answers the driver's requests.
  const std::string status = read_file(fmt::format("/proc/{}/status", pid), 1 << 20).value_or("");
  if (status.find("\nState:\tT") != std::string::npos || status.find("\nState:\tt") != std::string::npos)
    return fail("process {0} is stopped, and cannot answer the driver: kill -CONT {0}", pid);
  return {};
}

// Empty if it maps the buffer of none.
std::filesystem::path trace_of(int pid) {
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  for (std::string line; std::getline(maps, line);) {
    const std::filesystem::path file = line.substr(std::min(line.find('/'), line.size()));
    const std::filesystem::path folder = file.parent_path();
    if (file.filename() == buffer_file && folder.filename().native().starts_with(process_prefix))
      return folder.parent_path();
  }
  return {};
}

Result<std::vector<Subject>> running_in(const std::filesystem::path& trace, const Tell& tell) {
  const auto run = Run::open(trace);
  CUDUMP_TRY(run);
  std::vector<Subject> subjects;
  for (const Process* process : (*run)->processes()) {
    if (process->is_logged || !process->is_running()) continue;
    if (process->host != this_host() || start_stamp_of(process->pid) != process->start_stamp) {
      tell(fmt::format("process {} is left as it is: it runs on another host, or in another container",
                       process->label()));
      continue;
    }
    Subject& subject = subjects.emplace_back(Subject{static_cast<int>(process->pid), trace / process->folder});
    for (const Pause& pause : Pause::all_of(*process))
      if (pause.to == 0) subject.pause = pause;
  }
  return subjects;
}

Subject with_trace(int pid) {
  const std::filesystem::path trace = trace_of(pid);
  if (trace.empty()) return {pid};
  for (const Subject& subject : running_in(trace, [](const std::string&) {}).value_or(std::vector<Subject>()))
    if (subject.pid == pid) return subject;
  return {pid};
}

int64_t time_now() { return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

Result<> write_pause(const Subject& subject, const Pause& pause) {
  if (subject.folder.empty()) return {};
  Epilogue epilogue;
  epilogue.define(subject.folder.filename(), pause_definition, [&](Encoder& out) { pause.write(out); });
  const std::string name = fmt::format("{}pause-{}-{}", epilogue_prefix, subject.pid, pause.from);
  const std::filesystem::path file = subject.folder.parent_path() / name;
  CUDUMP_TRY(write_file(file, epilogue.bytes()));
  inherit_access(file);
  return {};
}

// It must be found from any shell, whatever its TMPDIR.
std::filesystem::path file_of_sizes(int pid) { return fmt::format("/tmp/cudump-held-{}-{}", pid, start_stamp_of(pid)); }

}  // namespace

Result<std::vector<Subject>> Subject::named(const std::string& name, const Tell& tell) {
  const std::optional<int> pid = parse_number<int>(name);
  if (pid) return check_reach(*pid).map([&] { return std::vector{with_trace(*pid)}; });
  auto subjects = running_in(name, tell);
  CUDUMP_TRY(subjects);
  if (subjects->empty()) return fail("{} has no process that is running here", name);
  for (const Subject& subject : *subjects) CUDUMP_TRY(check_reach(subject.pid));
  return subjects;
}

Result<> Subject::mark_pause() {
  if (!pause) pause = Pause{time_now()};
  return write_pause(*this, *pause);
}

Result<> Subject::mark_end_of_pause() {
  const std::optional<Pause> ended = std::exchange(pause, std::nullopt);
  return ended ? write_pause(*this, {ended->from, time_now()}) : Result<>();
}

Result<> Subject::keep_sizes(const std::vector<uint64_t>& sizes) const {
  return write_file(file_of_sizes(pid), fmt::format("{}\n", fmt::join(sizes, " ")));
}

std::vector<uint64_t> Subject::kept_sizes() const {
  std::ifstream file(file_of_sizes(pid));
  return {std::istream_iterator<uint64_t>(file), {}};
}

void Subject::forget_sizes() const { unlink(file_of_sizes(pid).c_str()); }

}  // namespace cudump::hold

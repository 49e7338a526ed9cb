#include "cli/launch/packing.h"

#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "trace/format/folder.h"
#include "trace/read/files/trace_files.h"
#include "trace/read/run.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// A process may close 16 chunks before it starts to pack for itself, which takes at least 20 ms.
constexpr auto busy_period = 4ms, idle_period = 20ms, search_period = 40ms;

std::vector<std::string> names_in(const fs::path& folder) {
  const auto files = TraceFiles::open(folder);
  return files && *files ? (*files)->list("") : std::vector<std::string>();
}

}  // namespace

Packing::Served::Served(const fs::path& folder, std::unique_ptr<BufferFile> file)
    : buffer(std::move(file)),
      budget(folder.parent_path(), buffer->header().max_size),
      packer(folder, *buffer, budget) {}

Packing::Packing(fs::path trace, std::string token) : trace_(std::move(trace)), token_(std::move(token)) {}

void Packing::find_processes() {
  static const std::string boot = this_boot();
  for (const std::string& name : names_in(trace_)) {
    if (!name.starts_with(process_prefix) || seen_.contains(name)) continue;
    // Looked at before it is mapped for writing, since it may be another run's, or on another machine.
    const auto start = map_file(trace_ / name / buffer_file, sizeof(BufferHeader));
    if (!start && names_in(trace_ / name).size() <= 1) continue;  // it is only just being made
    seen_.insert(name);
    if (!start || start->bytes.size() < sizeof(BufferHeader)) continue;
    const auto& header = *reinterpret_cast<const BufferHeader*>(start->bytes.data());
    if (header.run.get() != token_) continue;
    ++outcome_.processes;
    if (header.boot.get() != boot) continue;
    if (auto file = BufferFile::attach(trace_ / name))
      served_.try_emplace(name, trace_ / name, std::move(*file));
    else
      outcome_.problems.insert(file.error());
  }
}

// False if there was nothing to do.
bool Packing::pack_closed_chunks(Served& process) {
  const size_t size = process.buffer->size_on_disk();
  if (size < sizeof(BufferHeader)) return false;
  BufferHeader& header = process.buffer->header();
  if (const uint64_t wanted = header.wanted; wanted != 0) {
    static_cast<void>(process.buffer->grow(wanted, process.budget));
    header.wanted = 0;
  }
  const uint64_t closings = header.closings;
  if (header.is_copied != 0 || closings == process.closings) return false;
  std::map<BlockName, Chunk*> closed;
  const bool has_seen_all = for_each_chunk(header, size, [&](Chunk& chunk) {
    if (chunk.state == Chunk::State::closed) closed[chunk.name] = &chunk;
  });
  if (has_seen_all) process.closings = closings;
  // If there is no room, the process finds that out for itself, and says so.
  for (const auto& [name, chunk] : closed)
    if (is_stopping_ || !process.packer.pack(*chunk)) break;
  return true;
}

bool Packing::has_ended(const std::string& name, Served& process) const {
  if (const auto is_in_use = is_buffer_in_use(process.buffer->header(), process.buffer->path())) return !*is_in_use;
  // With no lock to tell, the pid has to.
  if (!is_stopping_) return false;
  const auto trace = Run::open(trace_, {.host = this_host()});
  return trace && std::ranges::any_of((*trace)->processes(),
                                      [&](const Process* each) { return each->folder == name && !each->is_running(); });
}

void Packing::finish_ended(const std::function<bool()>& goes_on) {
  for (auto at = served_.begin(); at != served_.end() && goes_on();) {
    auto& [name, process] = *at;
    const bool is_gone = process.buffer->size_on_disk() < sizeof(BufferHeader);
    if (!is_gone && !has_ended(name, process)) {
      ++at;
      continue;
    }
    outcome_.ended[name] = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
    const Result<> finished = is_gone ? Result<>() : process.packer.finish(goes_on);
    if (!finished)
      outcome_.problems.insert(
          fmt::format("the last calls of {} are kept, but not packed: {}", name, finished.error()));
    at = served_.erase(at);
  }
}

void Packing::serve() {
  for (std::chrono::steady_clock::time_point next_search; !is_stopping_;) {
    if (const auto now = std::chrono::steady_clock::now(); now >= next_search) {
      find_processes();
      finish_ended([] { return true; });
      // Listing the trace of a large job takes a while, and the file system is shared.
      next_search =
          now + std::max<std::chrono::nanoseconds>(search_period, 100 * (std::chrono::steady_clock::now() - now));
      next_search = std::min(next_search, now + 1s);
    }
    bool is_busy = false;
    for (auto& [name, process] : served_) is_busy |= pack_closed_chunks(process);
    std::unique_lock lock(lock_);
    wake_.wait_for(lock, is_busy ? busy_period : idle_period, [&] { return is_stopping_.load(); });
  }
}

void Packing::start() {
  thread_ = std::thread([this] {
    try {
      serve();
    } catch (const std::exception& error) {
      // The program must not die of it, and packs for itself.
      outcome_.problems.insert(fmt::format("packing has stopped: {}", error.what()));
    }
  });
}

void Packing::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(lock_);
    is_stopping_ = true;
  }
  wake_.notify_all();
  thread_.join();
}

Packing::Outcome Packing::finish(const std::function<bool()>& goes_on) {
  stop();
  is_stopping_ = true;
  find_processes();
  finish_ended(goes_on);
  outcome_.running = goes_on() ? served_.size() : 0;
  return outcome_;
}

bool has_living_descendant(const std::string& token) {
  constexpr size_t largest_environment = size_t{4} << 20;
  const std::string own = std::to_string(getpid()), mark = "CUDUMP_RUN=" + token;
  return std::ranges::any_of(names_in("/proc"), [&](const std::string& pid) {
    if (!parse_number(pid) || pid == own) return false;
    return read_file("/proc/" + pid + "/environ", largest_environment).value_or("").find(mark) != std::string::npos;
  });
}

}  // namespace cudump

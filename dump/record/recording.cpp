#include "dump/record/recording.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/compression.h"
#include "base/files.h"
#include "base/text.h"
#include "dump/attach/apis.h"
#include "dump/attach/attach.h"
#include "dump/reasons/reasons.h"
#include "dump/record/slow_path.h"
#include "processor.h"
#include "trace/format/blobs.h"
#include "trace/write/new_files.h"

namespace cudump {
namespace {

constinit Recording* current = nullptr;

template <class Clock>
uint64_t nanoseconds_of() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

Moment now() { return Moment::on(system_nanoseconds); }

Moment choose_clock() {
  const auto kernels = [](const char* what) {
    return read_file(fmt::format("/sys/devices/system/clocksource/clocksource0/{}_clocksource", what), 4096)
        .value_or("");
  };
  uses_system_clock =
      settings().system_clock || !processor::is_counter_steady(kernels("current"), kernels("available"));
  return now();
}

}  // namespace

Recording* Recording::if_started() { return current; }

Recording& Recording::get() {
  if (current) return *current;
  current = new Recording;
  current->start();
  return *current;
}

void Recording::forget() {
  if (current && current->pool_) current->pool_->file().let_go();
  keep_reachable(std::exchange(current, nullptr));
}

Recording::Recording() : start_(choose_clock()), live_(settings().columns) {}

Result<> Recording::store_schema(const std::string& hash) {
  if (has_blob(settings().folder, hash)) return {};
  const std::string frame = compress(recorded_schema_text());
  budget_->add(static_cast<int64_t>(frame.size()));
  return store_compressed_blob(settings().folder, hash, frame);
}

Result<> Recording::create_files(const std::string& schema_hash) {
  const std::filesystem::path& trace = settings().folder;
  CUDUMP_TRY(join_trace_folder(trace));
  budget_.emplace(trace, settings().max_size);
  CUDUMP_TRY(store_schema(schema_hash));
  const auto folder =
      create_process_folder(trace, this_host(), getpid(), place_ ? std::optional(place_->rank) : std::nullopt);
  CUDUMP_TRY(folder);
  auto pool = ChunkPool::create(*folder, {schema_hash, settings().run, settings().max_size, settings().last}, *budget_);
  CUDUMP_TRY(pool);
  folder_ = *folder;
  pool_ = std::move(*pool);
  return {};
}

void Recording::start() {
  const std::string schema_hash = content_hash(recorded_schema_text());
  if (settings().live) process_.schema = std::make_shared<const Schema>(Schema::parse(recorded_schema_text()).value());
  const Result<> created = settings().folder.empty() ? Result<>() : create_files(schema_hash);
  definitions_.emplace(*this, pool(), definitions_lane);
  define_process(schema_hash);
  if (place_) live_.add_rank_column();
  calibrate_clock();
  if (!created) warn(created.error() + "; nothing is recorded");
  for (const std::string& problem : settings().problems) warn(problem);
  if (pool_ && pool_->file().is_copied())
    tell("this file system refuses shared mappings, so each call is written by itself, which is slow", true);
  if (settings().nvtx) define(ranges_definition, [](Encoder&) {});
  describe_options();
  describe_fork(*this);
  describe_attached_libraries(*this);
}

void Recording::describe_options() {
  std::string omitting, altering;
  for (const auto& [option, value] : settings().marked) {
    set_up(option->name, value);
    const std::string given = fmt::format(" {}{}", option->name, option->value_name ? " '" + value + "'" : "");
    if (option->mark == RecordingOption::Mark::alters) altering += given;
    if (option->mark == RecordingOption::Mark::omits) omitting += given;
  }
  if (settings().omits_calls()) notice("this trace is filtered: calls are left out by" + omitting);
  if (settings().waits_for_gpu())
    notice("the tracer waited for the GPU and read its memory, so times are not the program's");
  if (settings().alters_calls()) tell("calls are altered, and marked so, by" + altering, true);
}

void Recording::define_process(const std::string& schema_hash) {
  define("process", [&](Encoder& out) {
    out.key("schema").text(schema_hash);
    out.key("pid").unsigned_int(getpid());
    out.key("host").string(this_host());
    if (place_) out.key("rank").unsigned_int(place_->rank);
    if (place_) out.key("job_size").unsigned_int(place_->size);
    out.key("run").string(settings().run);
    out.key("start_stamp").text(start_stamp_of(getpid()));
    out.key("ticks").unsigned_int(start_.ticks);
    out.key("time").unsigned_int(nanoseconds_of<std::chrono::system_clock>() -
                                 (now().nanoseconds - start_.nanoseconds));
    const auto command = out.key("command").open(Kind::list);
    const std::string words = read_file("/proc/self/cmdline", size_t{1} << 24).value_or("");
    for (size_t at = 0; at < words.size(); at += std::strlen(&words[at]) + 1) out.string(&words[at]);
    out.close(command);
    const auto environment = out.key("environment").open(Kind::map);
    for (char** entry = environ; entry && *entry; ++entry) {
      const std::string_view variable = *entry;
      const size_t equals = variable.find('=');
      if (variable.starts_with("CUDA_") && equals != std::string_view::npos)
        out.key(variable.substr(0, equals)).string(variable.substr(equals + 1));
    }
    out.close(environment);
  });
}

// The length of a tick is measured again whenever the run has become twice as long.
void Recording::calibrate_clock() {
  const Moment moment = now();
  const uint64_t span = moment.ticks - start_.ticks;
  if (span < 2 * calibrated_over_) return;
  calibrated_over_ = span;
  // Live lines have been printed with the first measure, and `show` is to give the same.
  ++calibrations_;
  if (settings().live && calibrations_ > 1) return;
  define("clock", [&](Encoder& out) {
    out.key("ticks").unsigned_int(span);
    out.key("nanoseconds").unsigned_int(moment.nanoseconds - start_.nanoseconds);
  });
}

void Recording::define(std::string_view what, const std::function<void(Encoder&)>& write) {
  const std::string definition = encode([&](Encoder& out) {
    const auto map = out.open(Kind::map);
    out.key("define").text(what);
    write(out);
    out.close(map);
  });
  process_.define(decode(definition));
  if (defining_) return;  // the warning that the definitions themselves have no more room
  defining_ = true;
  definitions_->add(RecordKind::definition, ticks(), definition);
  defining_ = false;
}

void Recording::notice(const std::string& text) { tell(text, settings().live); }

void Recording::tell(const std::string& text, bool print) {
  const std::string shown = printable(text);
  if (std::find(process_.notices.begin(), process_.notices.end(), shown) != process_.notices.end()) return;
  define("notice", [&](Encoder& out) { out.key("text").text(text); });
  if (print) print_to_stderr(fmt::format("cudump: {}\n", shown));
}

void Recording::remark(const std::string& text) {
  if (std::ranges::count(process_.remarks, printable(text)) != 0) return;
  define("notice", [&](Encoder& out) {
    out.key("text").text(text);
    out.key("everywhere").boolean(true);
  });
}

void Recording::set_up(const std::string& key, const std::string& value) {
  if (const auto known = process_.setup.find(key); known != process_.setup.end() && known->second == value) return;
  define("setup", [&](Encoder& out) {
    const auto values = out.key("values").open(Kind::map);
    out.key(key).string(value);
    out.close(values);
  });
}

void Recording::count_own_calls(std::string_view function, uint64_t count) {
  define("own_calls", [&](Encoder& out) {
    out.key("name").text(function);
    out.key("count").unsigned_int(count);
  });
}

bool Recording::store_image(const std::string& hash, std::string_view bytes) {
  if (settings().no_modules) with_lock([] { get().set_up("modules", "not saved"); });
  if (settings().no_modules || settings().folder.empty()) return false;
  if (access(blob_path(settings().folder, hash).c_str(), F_OK) == 0) return true;
  bool wanted = false;
  Result<> stored;
  with_lock([&] {
    wanted = !get().folder().empty() && get().stop_reason_.empty();
    if (wanted) stored = get().claim_room(bytes.size());
  });
  if (wanted && stored) stored = store_blob(settings().folder, hash, bytes);
  if (!stored)
    with_lock([&] {
      get().run_out_of_room(fmt::format("image {} is not saved, and the program goes on: {}", hash, stored.error()));
    });
  return wanted && stored;
}

// The trace has each such notice, and the user is warned of the first.
void Recording::run_out_of_room(const std::string& text) {
  const bool is_first = !warned_of_room_;
  warned_of_room_ = true;
  tell("warning: " + text, is_first);
}

Result<> Recording::claim_room(uint64_t size) {
  if (!stop_reason_.empty()) return fail("{}", stop_reason_);
  return budget_ ? budget_->claim(size) : Result<>();
}

void Recording::note_exit() {
  calibrate_clock();
  define("exit", [](Encoder&) {});
}

Result<> Recording::admit_chunk(uint32_t lane) {
  Result<> admitted;
  if (lane == definitions_lane) return admitted;
  with_lock([&] {
    calibrate_clock();
    // Once one thread has stopped, the others stop at their next chunk, so that the trace has one end.
    if (!stop_reason_.empty()) admitted = fail("{}", stop_reason_);
  });
  return admitted;
}

void Recording::lane_stopped(const std::string& reason) {
  with_lock([&] {
    if (!stop_reason_.empty()) return;
    stop_reason_ = reason;
    run_out_of_room("recording stops here, and the program goes on: " + reason);
  });
}

}  // namespace cudump

// repeat_steps TRACE NEW_TRACE FIRST END TIMES: makes a long trace of a short recording, for timing readers.
// The calls from number FIRST up to END, which should be whole steps of a program, come TIMES times, with their
// tensors. Real launches seldom repeat, so each that passes a struct gets a word that no other launch has.
#include <fstream>
#include <unordered_map>

#include "analysis/tensors/tensors.h"
#include "trace/calls/block_cursor.h"
#include "trace/format/folder.h"
#include "trace/read/lanes.h"
#include "trace/write/pack_block.h"

namespace cudump {
namespace {

struct Recorded {
  std::string body;
  ThreadName thread;
  uint8_t depth;
  uint16_t kernel;
  bool is_sampled;
  uint64_t start, end;
  std::optional<size_t> spare_word;  // its offset in the body
};

// A recording of format 1 does not say, so this build's schema is asked.
bool is_sampled(const Function& function) {
  const Function* const known = built_in_schema()->find_function(function.name);
  return known && known->is_sampled;
}

// The last word of zeros in a launch's structs. It holds no address, so the run stays as correct as it was.
const char* find_spare_word(const Call& call) {
  const auto parameters = std::ranges::find(call.arguments, Kind::parameters, &Value::kind);
  if (parameters == call.arguments.end()) return nullptr;
  const char* found = nullptr;
  for_each_child(*parameters, [&](const Value& parameter) {
    if (parameter.kind != Kind::opaque) return;
    for (size_t at = 0; at + sizeof(uint64_t) <= parameter.body.size(); at += sizeof(uint64_t))
      if (load<uint64_t>(&parameter.body[at]) == 0) found = &parameter.body[at];
  });
  return found;
}

Recorded copy_of(const Call& call, std::string_view body) {
  const auto launched = std::ranges::find(call.arguments, Kind::kernel, &Value::kind);
  const char* const spare_word = find_spare_word(call);
  return {.body = std::string(body),
          .thread = {call.tid, call.thread},
          .depth = static_cast<uint8_t>(call.depth),
          .kernel = static_cast<uint16_t>(launched == call.arguments.end() ? 0 : launched->at(1).bits),
          .is_sampled = call.succeeded() && is_sampled(*call.function),
          .start = call.start_ticks,
          .end = call.end_ticks,
          .spare_word = spare_word ? std::optional<size_t>(spare_word - body.data()) : std::nullopt};
}

std::vector<Recorded> calls_of(const Process& process, uint32_t lane) {
  std::vector<Recorded> calls;
  const auto source = process.lanes->open(lane);
  BlockCursor cursor(process);
  Call call;
  while (auto piece = source->next(false)) {
    cursor.start(std::move(piece->block));
    while (!cursor.at_end()) {
      cursor.take_outline(call);
      if (cursor.decode_values(call) && call.finished()) calls.push_back(copy_of(call, cursor.body()));
    }
  }
  return calls;
}

// Of a lane that has no calls.
std::vector<Recorded> definitions_of(const Process& process, uint32_t lane) {
  std::vector<Recorded> definitions;
  RecordReader reader(process.lanes->open(lane));
  while (const auto record = reader.next(false))
    definitions.push_back({.body = std::string(record->body), .start = record->ticks});
  return definitions;
}

std::map<uint64_t, uint64_t> tensor_sizes_at(Run& run, uint64_t ticks) {
  model::Tensors tensors;
  model::TensorObserver nobody;
  tensors.follow(run, *run.processes().front());
  tensors.advance(ticks, nobody);
  std::map<uint64_t, uint64_t> by_address;
  tensors.for_each_alive([&](const model::Tensor& tensor) { by_address[tensor.address] = tensor.size; });
  return by_address;
}

// Of the usual size, since a reader's memory depends on that.
class Segments {
 public:
  Segments(std::filesystem::path folder, std::string_view schema_hash)
      : folder_(std::move(folder)), header_(segment_header(schema_hash)) {}

  void append(std::string_view block) {
    constexpr std::streamoff largest = 8 << 20;
    if (file_.is_open() && file_.tellp() >= largest) close();
    if (!file_.is_open()) open();
    index_.push_back({load<BlockHeader>(block.data()), static_cast<uint64_t>(file_.tellp())});
    file_ << block;
  }

  void close() {
    file_ << pack_index(std::exchange(index_, {}));
    file_.close();
  }

 private:
  void open() {
    file_.exceptions(std::ios::failbit | std::ios::badbit);
    file_.open(folder_ / SegmentName{false, count_}.str());
    ++count_;
    file_ << header_;
  }

  std::filesystem::path folder_;
  std::string header_;
  std::ofstream file_;
  std::vector<IndexEntry> index_;
  uint32_t count_ = 0;
};

// Fills chunks as the tracer would, and packs them.
class LaneCopy {
 public:
  LaneCopy(Segments& segments, uint32_t lane, uint64_t coarse_ticks)
      : segments_(segments), next_{lane, 0}, coarse_ticks_(coarse_ticks) {}

  void add_definition(std::string_view body, uint64_t ticks) {
    if (is_full()) pack();
    add_record({RecordKind::definition, 0, 0, 0, ticks}, body);
  }

  void add_call(const Recorded& call, uint64_t delay) {
    leave_down_to(call.depth);
    const uint64_t start = call.start + delay;
    if (call.depth == 0 && is_full()) pack();
    if (records_.empty() || call.thread != thread_)
      add_record({RecordKind::thread, 0, 0, 0, start}, {reinterpret_cast<const char*>(&call.thread), sizeof thread_});
    thread_ = call.thread;
    if (call.is_sampled && call.depth == 0 && add_as_repeat(call, start)) return;
    std::string body = call.body;
    if (call.spare_word) vary(&body[*call.spare_word]);
    const auto head = load<BodyHead>(body.data());
    add_record({RecordKind::enter, call.depth, head.function, 0, start},
               std::string_view(body).substr(sizeof head, head.arguments_size));
    open_.emplace_back(&call, call.end + delay);
  }

  // Gives the name of the block that would come next.
  BlockName pack() {
    leave_down_to(0);
    segments_.append(packer_.pack(records_, next_));
    ++next_.number;
    records_.clear();
    places_.clear();
    return next_;
  }

 private:
  bool is_full() const {
    constexpr size_t full_chunk = 496 << 10;
    return records_.size() >= (is_tensor_lane(next_.lane) ? largest_tensor_chunk : full_chunk);
  }

  void add_record(RecordHead head, std::string_view body) {
    now_ = std::max(now_, head.ticks);
    head.ticks = now_;
    head.size = static_cast<uint32_t>(body.size());
    records_.append(reinterpret_cast<const char*>(&head), sizeof head).append(body);
    records_.resize((records_.size() + 3) / 4 * 4);
  }

  // As an optimiser's rate would. Equal runs get equal numbers.
  void vary(char* word) {
    ++varied_;
    const double rate = 1 / varied_;
    std::memcpy(word, &rate, sizeof rate);
  }

  bool add_as_repeat(const Recorded& call, uint64_t start) {
    const auto [place, is_new] = places_.try_emplace(call.body, records_.size());
    const uint64_t coarse_time = start / coarse_ticks_;
    const bool needs_stamps = is_new || coarse_time != coarse_time_;
    coarse_time_ = coarse_time;
    if (needs_stamps) return false;
    const RepeatRecord record = place->second << 8 | static_cast<uint8_t>(RecordKind::repeated);
    records_.append(reinterpret_cast<const char*>(&record), sizeof record);
    return true;
  }

  void leave_down_to(size_t depth) {
    for (; open_.size() > depth; open_.pop_back()) {
      const auto [call, end] = open_.back();
      const auto head = load<BodyHead>(call->body.data());
      const bool has_failed = static_cast<Call::Outcome>(head.outcome) == Call::Outcome::failed;
      add_record({has_failed ? RecordKind::failed : RecordKind::succeeded, call->depth, call->kernel, 0, end},
                 std::string_view(call->body).substr(sizeof head + head.arguments_size));
    }
  }

  Segments& segments_;
  BlockName next_;
  uint64_t coarse_ticks_, coarse_time_ = 0, now_ = 0;
  double varied_ = 0;  // launches
  ThreadName thread_;
  ChunkPacker packer_;
  std::string records_;
  std::unordered_map<std::string_view, uint32_t> places_;  // of the chunk's queries
  std::vector<std::pair<const Recorded*, uint64_t>> open_;
};

struct Steps {
  uint64_t start, end;  // in ticks
  uint64_t times;
};

using Add = std::function<void(const Recorded&, uint64_t delay)>;

void repeat(std::span<const Recorded> calls, const Steps& steps, const Add& add_one) {
  const auto first_from = [&](uint64_t ticks) {
    return std::ranges::find_if(calls, [&](const Recorded& call) { return call.depth == 0 && call.start >= ticks; });
  };
  const auto first = first_from(steps.start), end = first_from(steps.end);
  const auto add = [&](std::span<const Recorded> part, uint64_t round) {
    for (const Recorded& call : part) add_one(call, round * (steps.end - steps.start));
  };
  add({calls.begin(), first}, 0);
  for (uint64_t round = 0; round < steps.times; ++round) add({first, end}, round);
  add({end, calls.end()}, steps.times - 1);
}

void copy_process(const Process& process, const Steps& steps, const std::filesystem::path& folder) {
  constexpr uint64_t coarse_nanoseconds = 4'000'000;
  const uint64_t coarse_ticks = coarse_nanoseconds * coarse_nanoseconds / process.length_of(coarse_nanoseconds);
  std::filesystem::create_directories(folder);
  Segments segments(folder, process.schema_hash);
  std::vector<BlockName> ends;
  for (const uint32_t lane : process.lanes->numbers()) {
    LaneCopy copy(segments, lane, coarse_ticks);
    const Add add_call = std::bind_front(&LaneCopy::add_call, &copy);
    const Add add_definition = [&](const Recorded& one, uint64_t delay) {
      copy.add_definition(one.body, one.start + delay);
    };
    const std::vector<Recorded> recorded = is_call_lane(lane) ? calls_of(process, lane) : definitions_of(process, lane);
    const bool repeats = is_call_lane(lane) || is_tensor_lane(lane);
    repeat(recorded, repeats ? steps : Steps{0, 0, 1}, is_call_lane(lane) ? add_call : add_definition);
    ends.push_back(copy.pack());
  }
  segments.append(pack_end(ends));
  segments.close();
}

Result<> repeat_steps(std::span<char*> words) {
  if (words.size() != 5) return fail("usage: repeat_steps TRACE NEW_TRACE FIRST END TIMES");
  const std::filesystem::path from = words[0], to = words[1];
  const auto run = Run::open(from);
  CUDUMP_TRY(run);
  const auto start_of = [&](const char* number) {
    const auto source = (*run)->read_plain();
    const Call* const call = source->skip_to(parse_number(number).value_or(UINT64_MAX));
    return call ? call->start_ticks : 0;
  };
  const Steps steps{start_of(words[2]), start_of(words[3]), parse_number(words[4]).value_or(0)};
  if ((*run)->processes().size() != 1) return fail("the trace must have one process");
  if (steps.start == 0 || steps.end <= steps.start || steps.times == 0) return fail("there is nothing to repeat");
  if (tensor_sizes_at(**run, steps.start) != tensor_sizes_at(**run, steps.end))
    return fail("the same tensors must be alive at FIRST and at END");
  if (!std::filesystem::create_directory(to)) return fail("{} is there already", to.native());
  const Process& process = *(*run)->processes().front();
  copy_process(process, steps, to / process.folder);
  std::filesystem::copy(from / blobs_folder, to / blobs_folder);
  std::ofstream(to / marker_file) << marker_prefix << format_version << '\n';
  return {};
}

}  // namespace
}  // namespace cudump

int main(int count, char** words) try {
  const cudump::Result<> made = cudump::repeat_steps(std::span(words, count).subspan(1));
  if (!made) fmt::print(stderr, "{}\n", made.error());
  return made ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

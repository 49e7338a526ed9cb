#include "dump/stacks/stacks.h"

#include <xxhash.h>

#include "dark_api/memory_map.h"
#include "dump/attach/thunks.h"
#include "dump/record/lanes.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "dump/record/watcher.h"
#include "dump/stacks/unwind.h"
#include "trace/calls/python_stack.h"

namespace cudump {
namespace {

constexpr size_t most_stacks = size_t{1} << 18;

constinit std::atomic<uint64_t> library_starts = 0;

template <class Range>
uint64_t hash_on(uint64_t hash, const Range& range) {
  return XXH3_64bits_withSeed(range.data(), range.size() * sizeof range[0], hash);
}

// Tells an object from one that is loaded at its address later. With no build id, any new library might be that one.
uint64_t fingerprint(const LoadedCode& code) {
  const bool may_be_replaced = code.build_id.empty() && !code.loader_name.empty();
  const std::array<uint64_t, 2> numbers{code.bias, may_be_replaced ? library_starts.load() : 0};
  return hash_on(hash_on(hash_on(0, numbers), code.loader_name), code.build_id);
}

uint64_t fingerprint(const Backtrace& backtrace) {
  uint64_t hash = hash_on(backtrace.cut, backtrace.addresses());
  LoadedCode code;
  for (const uintptr_t address : backtrace.addresses()) {
    if (code.contains(address)) continue;
    code = LoadedCode::around(address);
    hash = hash_on(hash, std::array{fingerprint(code)});
  }
  return hash;
}

CodeObject describe(const LoadedCode& code, uintptr_t address) {
  // The loader's name is empty for the program, and may be relative to a folder that the program has left.
  const MemoryMap memory = MemoryMap::read().value_or(MemoryMap());
  const MemoryMap::Mapping* mapping = memory.find(address);
  CodeObject object{mapping && !mapping->file.empty() ? mapping->file : std::string(code.loader_name),
                    std::string(code.build_id), "", code.bias};
  if (constexpr std::string_view deleted = " (deleted)"; object.path.ends_with(deleted))
    object.path.resize(object.path.size() - deleted.size());
  else if (object.build_id.empty())
    object.stamp = file_stamp(object.path);
  return object;
}

// The objects and stacks that this process has defined. Use it under the state lock.
class Definitions {
 public:
  static Definitions& get() {
    static constinit Definitions* current = nullptr;
    // The child of a fork has a recording of its own.
    if (!current || &current->recording_ != &Recording::get())
      keep_reachable(std::exchange(current, new Definitions(Recording::get())));
    return *current;
  }

  // 0 if there is no room for another.
  uint64_t stack_id(const Backtrace& backtrace) {
    std::vector<std::array<uint64_t, 2>> frames;
    frames.reserve(backtrace.count);
    for (const uintptr_t address : backtrace.addresses()) {
      const LoadedCode code = LoadedCode::around(address);
      frames.push_back({code.contains(address) ? object_id(code, address) : 0, address - code.bias});
    }
    const uint64_t key = hash_on(backtrace.cut, frames);
    if (const auto known = stacks_.find(key); known != stacks_.end()) return known->second;
    if (stacks_.size() == most_stacks) {
      recording_.warn(fmt::format("{} different stacks are stored, and calls from any other get none", most_stacks));
      return 0;
    }
    const uint64_t id = stacks_.size() + 1;
    recording_.define("stack", [&](Encoder& out) {
      out.key("id").unsigned_int(id);
      if (backtrace.cut) out.key("cut").boolean(true);
      const auto list = out.key("frames").open(Kind::list);
      for (const auto& frame : frames) {
        const auto pair = out.open(Kind::list);
        for (const uint64_t number : frame) out.unsigned_int(number);
        out.close(pair);
      }
      out.close(list);
    });
    stacks_[key] = id;
    return id;
  }

  uint64_t object_id(const LoadedCode& code, uintptr_t address) {
    uint64_t& id = objects_by_fingerprint_[fingerprint(code)];
    if (id != 0) return id;
    const CodeObject object = describe(code, address);
    const auto [entry, is_new] =
        objects_.try_emplace(encode([&](Encoder& out) { object.write(out); }), objects_.size() + 1);
    id = entry->second;
    if (is_new)
      recording_.define("object", [&](Encoder& out) {
        out.key("id").unsigned_int(id);
        object.write(out);
      });
    return id;
  }

 private:
  explicit Definitions(Recording& recording) : recording_(recording) {}

  Recording& recording_;
  std::unordered_map<uint64_t, uint64_t> stacks_, objects_by_fingerprint_;
  std::unordered_map<std::string, uint64_t> objects_;
};

}  // namespace

uint64_t define_object_around(const void* memory) {
  const auto address = reinterpret_cast<uintptr_t>(memory);
  const LoadedCode code = LoadedCode::around(address);
  return code.contains(address) ? Definitions::get().object_id(code, address) : 0;
}

void tag_with_stack(Tags& tags) noexcept {
  Lane* lane = take_lane();
  if (!lane) return;
  Backtrace backtrace;
  unwind(backtrace);
  const uint64_t key = fingerprint(backtrace);

  StackCache& cache = lane->stacks;
  const bool has_cache = !cache.in_use;
  cache.in_use = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  uint64_t id = 0;
  if (const auto known = has_cache ? cache.ids.find(key) : cache.ids.end(); known != cache.ids.end()) {
    id = known->second;
  } else {
    with_lock([&] {
      id = Definitions::get().stack_id(backtrace);
      if (!has_cache) return;
      if (cache.ids.size() == most_stacks) cache.ids.clear();
      cache.ids.emplace(key, id);
    });
  }
  const uint32_t python_stack = settings().no_python && has_cache ? lane->python.find_in_interpreter() : 0;
  if (python_stack != 0) tags.add(python_tag, python_stack);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  cache.in_use = !has_cache;
  if (id != 0) tags.add(stack_tag, id);
}

namespace {

class StackWatcher final : public Watcher {
 public:
  void enter(const Wrapper& wrapper, void* /*args*/, Tags& tags) noexcept override {
    if (matches(wrapper)) tag_with_stack(tags);
  }

  void leave(const Wrapper& wrapper, void* /*args*/, bool succeeded, Tags& tags) noexcept override {
    if (!succeeded && of_failures_ && !matches(wrapper)) tag_with_stack(tags);
  }

 private:
  enum class Match : uint8_t { not_tried, no, yes };

  bool matches(const Wrapper& wrapper) noexcept {
    std::atomic<Match>& match = matches_[wrapper.id];
    if (match.load(std::memory_order_relaxed) == Match::not_tried)
      with_lock([&] {
        const std::string name = wrapper.name ? wrapper.name : thunks[wrapper.id - first_raw_function].name;
        match = settings().stacks.matches(name, wrapper.name ? wrapper.family : name) ? Match::yes : Match::no;
      });
    return match.load(std::memory_order_relaxed) == Match::yes;
  }

  bool of_failures_ = std::ranges::count(settings().stacks.globs, stacks_of_failures) != 0;
  std::array<std::atomic<Match>, size_t{1} << 8 * sizeof(FunctionId)> matches_{};
};

}  // namespace

Watcher* make_stack_watcher() { return new StackWatcher; }

void note_library_start() noexcept { ++library_starts; }

}  // namespace cudump

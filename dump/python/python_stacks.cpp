#include "dump/python/python_stacks.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

#include "base/numbers.h"
#include "dump/python/autograd.h"
#include "dump/python/code.h"
#include "dump/record/recording.h"
#include "dump/record/settings.h"
#include "dump/record/slow_path.h"
#include "formatters/checked_read.h"
#include "trace/calls/python_stack.h"
#include "trace/format/blobs.h"

namespace cudump::python {

struct KnownStack {
  struct Watched {
    const char* code;
    uint64_t fingerprint;
  };

  uint32_t id = 0;
  bool starts_backward = false;
  // Code that is soon freed, such as a notebook's cell. Other code with the same addresses may follow it.
  std::vector<Watched> watched;

  // The thread's frames have this stack's hash, so each of its code objects is alive.
  bool is_current(const Layout& layout) const {
    return std::ranges::all_of(
        watched, [&](const Watched& one) { return fingerprint_of_code(layout, one.code) == one.fingerprint; });
  }
};

namespace {

constexpr size_t most_python_stacks = size_t{1} << 18, lane_entries = 2048;

// The multiplication is kept out of the chain from frame to frame.
[[gnu::always_inline]] inline uint64_t hash_with_frame(uint64_t hash, const Layout& layout, const char* frame) {
  const uint64_t position = load<uint64_t>(frame + layout.position) & layout.position_mask();
  return std::rotl(hash, 11) + (position + std::rotl(load<uint64_t>(frame + layout.code), 21)) * 0x9e3779b97f4a7c15;
}

// The script that Python was started with lives until the end.
bool is_main_script(const Code& code, const Process& process) {
  return std::ranges::any_of(
      process.command, [&](const std::string& word) { return word.ends_with(".py") && code.file.ends_with(word); });
}

// The code and stacks that this process has defined. Use it under the state lock.
class PythonDefinitions {
 public:
  static PythonDefinitions& get() {
    static constinit PythonDefinitions* current = nullptr;
    // The child of a fork has a recording of its own.
    if (!current || &current->recording_ != &Recording::get())
      keep_reachable(std::exchange(current, new PythonDefinitions(Recording::get())));
    return *current;
  }

  std::shared_ptr<const KnownStack> stack_of(const Interpreter& python, std::span<const char* const> frames,
                                             uint64_t hash, std::optional<uint32_t> autograd_caller) {
    if (by_hash_.size() == most_python_stacks) by_hash_.clear();
    std::shared_ptr<const KnownStack>& known = by_hash_[hash];
    if (!known || !known->is_current(python.layout)) known = read_stack(python, frames, autograd_caller);
    return known;
  }

 private:
  struct KnownCode {
    uint64_t id;
    bool is_short_lived, is_main_script, starts_backward;
  };

  explicit PythonDefinitions(Recording& recording) : recording_(recording) {}

  const KnownCode* code_at(const Layout& layout, const char* address) {
    if (!is_readable(address, layout.line_table + sizeof(void*))) return nullptr;
    const std::optional<Code> code = read_code(layout, address);
    if (!code) return nullptr;
    const auto [entry, is_new] = codes_.try_emplace({code->file, code->name});
    if (!is_new) return &entry->second;
    const bool has_file = code->file.starts_with("<frozen ") || access(code->file.c_str(), F_OK) == 0;
    entry->second = {codes_.size(), !has_file || code->name == "<module>", is_main_script(*code, recording_.process()),
                     autograd::starts_pass(code->file, code->name)};
    recording_.define(python_code_definition, [&](Encoder& out) {
      out.key("id").unsigned_int(codes_.size());
      out.key("file").string(code->file);
      out.key("name").string(code->name);
    });
    return &entry->second;
  }

  std::shared_ptr<const KnownStack> read_stack(const Interpreter& python, std::span<const char* const> frames,
                                               std::optional<uint32_t> autograd_caller) {
    auto stack = std::make_shared<KnownStack>();
    if (ids_.size() == most_python_stacks) {
      recording_.warn(fmt::format("{} Python stacks are stored, and calls from any other get none", ids_.size()));
      return stack;
    }
    std::vector<uint64_t> numbers;
    for (const char* frame : frames) {
      const char* const address = code_of_frame(python, frame);
      if (!address) continue;
      const KnownCode* const code = code_at(python.layout, address);
      if (!code) return nullptr;
      const int line = line_of_frame(python.layout, frame, address);
      // From 3.12, the interpreter's own frames may have code too.
      if (line <= 0 || is_shim(python.layout, frame)) continue;
      numbers.insert(numbers.end(), {code->id, static_cast<uint64_t>(line)});
      stack->starts_backward |= code->starts_backward;
      const bool is_watched = std::ranges::count(stack->watched, address, &KnownStack::Watched::code) != 0;
      const bool lasts = !code->is_short_lived || (code->is_main_script && frame_is_outermost(python, frames, frame));
      if (!lasts && !is_watched) stack->watched.push_back({address, fingerprint_of_code(python.layout, address)});
    }
    if (!numbers.empty() || autograd_caller)
      stack->id = id_of(numbers, frames.size() == most_python_frames, autograd_caller);
    return stack;
  }

  // The interpreter may have put one of its own around it.
  static bool frame_is_outermost(const Interpreter& python, std::span<const char* const> frames, const char* frame) {
    const auto outer = std::span(std::ranges::find(frames, frame) + 1, frames.end());
    return std::ranges::all_of(
        outer, [&](const char* one) { return !code_of_frame(python, one) || is_shim(python.layout, one); });
  }

  static bool is_shim(const Layout& layout, const char* frame) {
    constexpr size_t owner_in_frame = 70;
    constexpr char owned_by_c_stack = 3;
    return layout.minor == 12 && frame[owner_in_frame] == owned_by_c_stack;
  }

  uint32_t id_of(std::span<const uint64_t> numbers, bool is_cut, std::optional<uint32_t> autograd_caller) {
    const auto write = [&](Encoder& out) {
      if (is_cut) out.key("cut").boolean(true);
      if (autograd_caller) out.key("autograd").unsigned_int(*autograd_caller);
      const auto list = out.key("frames").open(Kind::list);
      for (const uint64_t number : numbers) out.unsigned_int(number);
      out.close(list);
    };
    const auto [entry, is_new] = ids_.try_emplace(hash_of(encode(write)), ids_.size() + 1);
    const uint32_t id = entry->second;
    if (is_new)
      recording_.define(python_stack_definition, [&](Encoder& out) {
        out.key("id").unsigned_int(id);
        write(out);
      });
    return id;
  }

  Recording& recording_;
  std::map<std::pair<std::string, std::string>, KnownCode> codes_;
  std::unordered_map<uint64_t, uint32_t> ids_;
  std::unordered_map<uint64_t, std::shared_ptr<const KnownStack>> by_hash_;
};

}  // namespace

void StackFinder::start_thread() {
  is_on_ = !settings().no_python;
  is_autograd_ = interpreter && autograd::is_own_thread();
}

void StackFinder::end_thread() { autograd::note_caller(std::exchange(waits_at_, 0), 0); }

// The walk that finds a stack new is made again, with checks.
[[gnu::noinline]] const StackFinder::Entry* StackFinder::learn(const Interpreter& python, const char* top,
                                                               uint32_t caller) noexcept {
  const Entry* learnt = nullptr;
  with_lock([&] {
    const Layout& layout = python.layout;
    std::vector<const char*> frames;
    uint64_t hash = mix(caller, is_autograd_);
    for (const char* frame = top; frame && frames.size() < most_python_frames;) {
      if (!is_readable(frame, layout.position + sizeof(uint64_t))) return give_up();
      hash = hash_with_frame(hash, layout, frame);
      frames.push_back(frame);
      frame = load<const char*>(frame + layout.previous);
    }
    const auto stack =
        PythonDefinitions::get().stack_of(python, frames, hash, is_autograd_ ? std::optional(caller) : std::nullopt);
    if (!stack) return give_up();
    frames_.resize(most_python_frames + 1);
    entries_.resize(lane_entries);
    entries_[hash % lane_entries] = {hash, stack->id, stack->starts_backward, !stack->watched.empty(), stack};
    learnt = &entries_[hash % lane_entries];
  });
  return learnt;
}

// To follow each link in turn would wait for the cache at every frame. Where a link leads to the frame that the last
// stack had, the walk goes on from that copy of the address, which lets the processor run ahead.
[[gnu::always_inline]] inline uint64_t StackFinder::hash_of_frames(const Layout& shared, const char* top,
                                                                   uint64_t seed) {
  const Layout layout = shared;
  const char** const last = frames_.data();
  const char** const end = last + most_python_frames;  // It stays null, and so is never expected.
  uint64_t hash = seed;
  const char* frame = top;
  for (const char** place = last; frame; ++place) {
    const char* expected = *place;
    const char* hidden = expected;
    asm("" : "+r"(hidden));  // or the compiler would see that the two are equal
    if (frame == expected) [[likely]] {
      frame = hidden;
      asm volatile("");  // or it would choose between them with no branch
    } else {
      if (place == end) break;
      *place = frame;
    }
    hash = hash_with_frame(hash, layout, frame);
    frame = load<const char*>(frame + layout.previous);
  }
  return hash;
}

[[gnu::hot]] uint32_t StackFinder::find_in_interpreter() noexcept {
  const Interpreter* const python = interpreter.load(std::memory_order_acquire);
  if (!python) return 0;
  const char* const top = python->top_frame();
  if (!top && !is_autograd_) return 0;
  const uint32_t caller = is_autograd_ ? autograd::caller() : 0;

  const Entry* entry = nullptr;
  // A lane's first walk is a checked one, which shows that the layout is right.
  if (!entries_.empty()) [[likely]] {
    const uint64_t hash = hash_of_frames(python->layout, top, mix(caller, is_autograd_));
    entry = &entries_[hash % lane_entries];
    const bool is_it =
        entry->hash == hash && (!entry->needs_look || (entry->stack && entry->stack->is_current(python->layout)));
    if (!is_it) [[unlikely]]
      entry = nullptr;
  }
  if (!entry) [[unlikely]]
    entry = learn(*python, top, caller);
  if (!entry) return 0;

  const uint32_t waits_at = entry->starts_backward && !is_autograd_ ? entry->id : 0;
  if (waits_at != waits_at_) [[unlikely]]
    autograd::note_caller(waits_at_, waits_at);
  waits_at_ = waits_at;
  return entry->id;
}

}  // namespace cudump::python

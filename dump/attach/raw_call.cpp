#include "dump/attach/raw_call.h"

#include "dump/attach/apis.h"
#include "dump/attach/thunks.h"

extern "C" void cudump_forward(cudump::processor::Registers* registers, void* target, const uint64_t* stack);

namespace cudump {
namespace {

constexpr size_t shown_words = 6, forwarded_size = CUDUMP_STACK_WORDS * sizeof(uint64_t);

constexpr ArgumentFormatter raw_word{ArgumentFormatter::Form::code_before};
constexpr std::array raw_words{raw_word, raw_word, raw_word, raw_word, raw_word, raw_word, raw_word};

void write_raw(ValueWriter& out, void* args, size_t index) {
  const auto& call = *static_cast<RawCall*>(args);
  out.scalar(Kind::word, index < shown_words ? call.word(index) : call.result());
}

constexpr CallFormatter raw_formatter{raw_words, write_raw};

bool forward_raw(void* call, void* /*target*/) {
  static_cast<RawCall*>(call)->forward();
  return true;
}

// A coroutine's stack may end just above. The words above the caller's arguments belong to other frames.
[[gnu::noinline, gnu::no_sanitize_address]] void forward_from_short_stack(processor::Registers& registers,
                                                                          void* target) {
  const size_t readable = readable_prefix(registers.stack, forwarded_size);
  std::array<uint64_t, CUDUMP_STACK_WORDS> words{};
  for (size_t index = 0; index < readable / sizeof(uint64_t); ++index) words[index] = registers.stack[index];
  cudump_forward(&registers, target, words.data());
}

}  // namespace

constinit thread_local Detour detour;

[[gnu::hot]] void RawCall::forward() {
  if (!LiveStack().can_read(registers_.stack, forwarded_size)) [[unlikely]]
    return forward_from_short_stack(registers_, target_);
  cudump_forward(&registers_, target_, registers_.stack);
}

extern "C" [[gnu::hot]] void cudump_enter_thunk(processor::Registers* registers, uint32_t index) {
  Thunk& thunk = thunks[index];
  RawCall call(*registers, thunk.target);
  if (thunk.slot && !thunk.slot->slot_entry) {
    // This may be a signal handler, that has come between another thunk and its entry.
    const Detour interrupted = std::exchange(detour, {&routes[thunk.slot->id], thunk.target});
    RawCall(*registers, entry_of(*thunk.slot)).forward();
    detour = interrupted;
    return;
  }
  if (thunk.slot) return thunk.slot->slot_entry(call);
  index = thunk.first_of_name;
  if (!thunks[index].defined.load(std::memory_order_acquire)) define_thunk(index);
  intercept(
      {static_cast<FunctionId>(first_raw_function + index), &raw_formatter, forward_raw, nullptr, nullptr, no_status},
      &call, thunk.target);
}

}  // namespace cudump

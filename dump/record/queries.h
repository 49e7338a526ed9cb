// The short path of a sampled query. Its middle is inlined into each wrapper, so that a repeat makes no indirect call
// but that of the driver, and reads nothing of its Wrapper.
#pragma once

#include "dump/record/repeats.h"
#include "dump/record/wrapper.h"

namespace cudump {

struct Lane;

struct QueryInHand {
  const Wrapper* wrapper;
  void *args, *target;
  FunctionId id;
  uint64_t question;  // a hash of all that the answer depends on
  // begin_repeat() fills in the rest. With no lane, the call may take no short path.
  Lane* lane;
  uint64_t token, time;  // if it is no repeat
  uint64_t answer;       // if it is one: what it should come to,
  const char* begun;     // and the end of its record
};

// False if it is no repeat, and nothing is recorded yet.
bool begin_repeat(QueryInHand& query);
void end_repeat(const QueryInHand& query, bool succeeded, uint64_t answer);
void intercept_new_query(const QueryInHand& query);

// `arguments` is a hash of them and of the function.
[[gnu::always_inline]] inline void intercept_query(const Wrapper& wrapper, void* args, void* target,
                                                   uint64_t arguments) {
  QueryInHand query;
  query.wrapper = &wrapper;
  query.args = args;
  query.target = target;
  query.id = wrapper.id;
  // After any work, a poll may well fail, and need its stamps.
  query.question = wrapper.polls ? mix(arguments, work_token.value.load(std::memory_order_relaxed)) : arguments;
  if (!begin_repeat(query)) [[unlikely]]
    return intercept_new_query(query);
  const bool succeeded = wrapper.forward(args, target);
  end_repeat(query, succeeded, succeeded ? wrapper.answer(args) : 0);
}

// What is compared of a query's output. `checked` is for a signature that is only believed.
template <bool checked, class T>
uint64_t bits_at(const T* output) {
  constexpr size_t size = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
  return output && (!checked || LiveStack().can_read(output, size)) ? bits_of(*output) : 0;
}

}  // namespace cudump

// What one process holds and has asked of its devices, worked out from the effects of its calls.
#pragma once

#include "analysis/model/activity.h"
#include "analysis/model/memory.h"
#include "analysis/model/streams.h"
#include "analysis/tensors/tensors.h"

namespace cudump::model {

// An operation is met once when a call asks for it, and once each time that it runs. On a stream the two are one.
struct Occasion {
  const Call& call;
  bool asked;
  bool runs;
  std::optional<Stamp> stamp;  // if it runs on a timeline; else the host does it
  ObjectId context;            // of its stream, or 0
  Target target;
};

class Observer : public MemoryObserver, public TensorObserver {
 public:
  virtual void before(const Call& /*call*/) {}
  // Before the operation has changed anything.
  virtual void meet(const Operation& /*operation*/, const Occasion& /*occasion*/) {}
  // An allocation or handle ends.
  virtual void ends(ObjectId /*id*/, const Life& /*life*/, Verb /*cause*/) {}
  virtual void after(const Call& /*call*/) {}
};

class ProcessState final : TensorObserver {
 public:
  explicit ProcessState(Observer& observer) : observer_(observer) {}
  ProcessState(const ProcessState&) = delete;
  ProcessState& operator=(const ProcessState&) = delete;

  // Before the first call.
  void follow_tensors(Run& run, const Process& process) { tensors_.follow(run, process); }
  // Takes each call of the process, in order, and first what has become of tensors since the last.
  void observe(const Call& call, EffectReader& effects);
  // The same for the tensors alone.
  void observe_tensors_before(const Call& call) {
    if (!call.is_time_estimated) observe_tensors_until(call.start_ticks);
  }
  void observe_tensors_until(uint64_t ticks) { tensors_.advance(ticks, *this); }

  // The last call only asked something, so to observe it again in the same era would change nothing.
  bool was_idle() const { return reach_ == Reach::nothing && call_->start_ticks >= era_began_; }
  // It ends with each call that may change what an idle call means.
  uint64_t era() const { return era_; }

  const ObjectTracker& objects() const { return objects_; }
  const Handles& handles() const { return handles_; }
  const Memory& memory() const { return memory_; }
  const Tensors& tensors() const { return tensors_; }
  const Order& order() const { return order_; }
  const Activity& activity() const { return activity_; }

 private:
  enum class Reach : uint8_t { nothing, work, state };

  // In effects.cpp: from a call's effects to changes and work.
  static Reach reach_of(const ResolvedEffect& effect);
  void apply(const ResolvedEffect& effect);
  void change(const ResolvedEffect& effect);
  void describe_wait(const ResolvedEffect& effect);
  void add_work(const ResolvedEffect& effect);
  void allocate(const ResolvedEffect& effect);
  void steer_capture(const ResolvedEffect& effect);
  void create(const ResolvedEffect& effect);
  void count_references(const ResolvedEffect& effect);
  void destroy(const ResolvedEffect& effect);
  void empty_context(ObjectId context, Verb cause);
  void queue(const ResolvedEffect& effect);
  // False if it does not apply to this rank, or may not.
  bool fit_to_ranks(const ResolvedEffect& effect, Range& range);
  ObjectId object_of(const Value& value);

  void born(const Tensor& tensor, uint64_t ticks) override;
  void freed(const Tensor& tensor, uint64_t ticks) override { observer_.freed(tensor, ticks); }
  void refused(const TimedTensorEvent& request) override { observer_.refused(request); }

  void watch_handles();
  void meet_outputs();
  void dispatch();
  void run_now(Stream* stream);
  bool makes_host_wait(const Operation& operation, const Target& target) const;
  bool joins_devices(const Stream& stream) const;
  void run(const Operation& operation, Occasion occasion);
  void run_graph(Graph& graph, Timeline timeline, ObjectId context);
  void free(const Operation& operation, const Target& target);
  void end(ObjectId id, Verb cause);
  Target target_of(const Operation& operation) const;
  // Then the call in hand means an earlier object of that address. It is inside a call that counts from its end.
  bool began_before(const Life& life) const {
    return call_->is_inside_call && call_->end_ticks < life.made_at && life.made_by < call_->seq;
  }

  Observer& observer_;
  ObjectTracker objects_;
  Order order_;
  Handles handles_{objects_};
  Memory memory_{objects_, handles_, observer_};
  Streams streams_{order_, objects_, handles_};
  Graphs graphs_;
  Tensors tensors_;
  Activity activity_{order_};

  std::unordered_map<uint32_t, uint32_t> open_groups_;  // by thread

  uint32_t open_captures_ = 0;
  uint64_t era_ = 0, era_began_ = 0;

  // Of the call in hand:
  const Call* call_ = nullptr;
  Reach reach_ = Reach::nothing;
  OpenWait wait_;
  bool is_work_ = false;
  bool is_answered_ = false;  // it has succeeded, or its error is an answer
  std::vector<Operation> work_;
  std::vector<Pointer> pointers_;  // gathered here, so that each operation's are allocated once
  Stream* stream_ = nullptr;
  enum class Waits : uint8_t { never, if_pageable, if_host, always } waits_ = Waits::never;
  ObjectId among_ = 0;  // the communicator of a collective
  bool is_grouped_ = false;
  uint64_t element_ = 0;
  Home home_ = Home::device;
  std::optional<ResolvedEffect> node_;
  ObjectId shaped_ = 0;
};

}  // namespace cudump::model

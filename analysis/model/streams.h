// What streams and events make of the order of work, and where captured work goes.
#pragma once

#include <deque>

#include "analysis/model/graphs.h"
#include "analysis/model/handles.h"
#include "analysis/model/object_table.h"

namespace cudump::model {

struct Capture {
  std::shared_ptr<Graph> graph;
  bool open = true;
};

// The end of some captured work.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<NodeIndex> nodes;

  bool is_open() const { return capture && capture->open; }
};

struct Stream {
  Timeline timeline = 0;
  ObjectId context = 0;  // 0 if unknown
  ObjectId part = 0;     // its green context
  bool blocking = true, legacy = false, is_default = false;
  CapturePoint captured;

  bool busy = false, ahead_of_legacy = false;  // it is in that list
  uint64_t legacy_tick = 0, barriers = 0;      // the latest that it has waited for
};

class Streams {
 public:
  Streams(Order& order, ObjectTracker& objects, const Handles& handles)
      : order_(order), objects_(objects), handles_(handles) {}

  // `handle` may be missing, NULL or one of the constants for a default stream.
  Stream& stream(const Value& handle, const Call& call);
  // Makes room for one call's work.
  Stamp append(Stream& stream);
  void forget(ObjectId id);

  void record(ObjectId event, Timeline timeline);
  void wait(Timeline timeline, ObjectId event);
  void synchronise(const ResolvedEffect& effect, const Call& call);
  // The work that such a call waits for, or nothing if that may be any.
  std::optional<Clock> awaited_by(const ResolvedEffect& effect, const Call& call);
  // For an event that stands for, or holds up, all the streams of a context.
  void record_context(ObjectId event, Scope scope) { events_[event] = {clock_of(scope)}; }
  void hold_context(Scope scope, ObjectId event) { hold(scope, events_[event].clock); }
  // All the work so far of a scope, or of the process if that is unknown; and a wait for it in all later work.
  Clock clock_of(Scope scope) const;
  void hold(Scope scope, const Clock& clock);
  void complete(Scope scope);

  // True if the stream is being captured, or joins a capture by this work.
  bool would_capture(const Stream& stream, const std::vector<Operation>& work) const;
  void capture(Stream& stream, std::vector<Operation> work);

 private:
  struct Event {
    Clock clock;
    CapturePoint captured;
  };
  struct Context {
    Stream* legacy = nullptr;
    std::unordered_map<uint32_t, Stream*> per_thread;
    std::vector<Stream*> ahead_of_legacy;  // blocking streams with work that the legacy stream has not waited for
  };

  struct Barrier {
    Scope scope;
    Clock clock;
  };

  Stream& add(Scope scope);
  const CapturePoint* awaited_capture(const Operation& operation) const;
  static bool is_within(const Stream& stream, Scope scope);

  Order& order_;
  ObjectTracker& objects_;
  const Handles& handles_;
  std::deque<Stream> streams_;
  std::unordered_map<ObjectId, Stream*> by_object_;
  ObjectTable<Context> contexts_;
  std::unordered_map<ObjectId, Event> events_;
  std::map<std::pair<ObjectId, ObjectId>, Barrier> barriers_;
  uint64_t barriers_set_ = 0;
  std::vector<Stream*> busy_;  // with work since their context was last synchronised
};

}  // namespace cudump::model

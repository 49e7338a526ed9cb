// What streams and events make of the order of work, and where captured work goes.
#pragma once

#include <deque>

#include "analysis/model/graphs.h"
#include "analysis/model/handles.h"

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
  bool blocking = true, legacy = false;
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
  // For an event that stands for, or holds up, all the streams of a context.
  void record_context(ObjectId event, ObjectId context);
  void hold_context(ObjectId context, ObjectId event);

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
    Clock barrier;
    uint64_t barriers = 0;
  };

  Stream& add(ObjectId context);
  const CapturePoint* awaited_capture(const Operation& operation) const;
  static bool is_within(const Stream& stream, ObjectId context) {
    return context == 0 || stream.context == 0 || stream.context == context;
  }

  Order& order_;
  ObjectTracker& objects_;
  const Handles& handles_;
  std::deque<Stream> streams_;
  std::unordered_map<ObjectId, Stream*> by_object_;
  std::unordered_map<ObjectId, Context> contexts_;
  std::unordered_map<ObjectId, Event> events_;
  std::vector<Stream*> busy_;  // with work since their context was last synchronised
};

}  // namespace cudump::model

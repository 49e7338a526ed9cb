#pragma once

#include "formatters/render/call_text.h"
#include "formatters/render/stack_text.h"
#include "trace/calls/block_builder.h"
#include "trace/calls/block_cursor.h"

namespace cudump {

// Live text and the reading of a trace both go through these two, which is why they agree.
struct LiveLane {
  explicit LiveLane(const Process& process) : cursor(process) {}

  BlockBuilder calls;
  BlockCursor cursor;
};

// Turns a thread's records into lines as the program runs. A call's line comes when its outermost call has returned.
class LiveText {
 public:
  explicit LiveText(Columns columns) : format_(columns) {}

  void add_rank_column() { format_.columns().rank = true; }

  // The lines that this record completes.
  std::string add(LiveLane& lane, const Record& record);
  // Prints the calls that will never finish.
  void flush(LiveLane& lane);

 private:
  void take_lines(LiveLane& lane, std::string& lines);

  LineFormat format_;
  StackFormat stacks_;
};

// Call it before the program's main() and without the state lock: loading a plug-in enters the loader, and would
// clear a dlerror() that the program had yet to read.
void load_live_formatters();

}  // namespace cudump

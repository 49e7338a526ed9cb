#pragma once

#include "formatters/render/call_text.h"
#include "formatters/render/stack_text.h"
#include "trace/calls/call_assembler.h"

namespace cudump {

// Turns a thread's records into lines as the program runs. A call's line comes when its outermost call has returned.
class LiveText {
 public:
  explicit LiveText(Columns columns) : format_(columns) {}

  void add_rank_column() { format_.columns().rank = true; }

  // The lines that this record completes.
  std::string add(CallAssembler& calls, const Record& record);
  // Prints the calls that will never finish.
  void flush(CallAssembler& calls);

 private:
  void take_lines(CallAssembler& calls, std::string& lines);

  LineFormat format_;
  StackFormat stacks_;
};

// Call it before the program's main() and without the state lock: loading a plug-in enters the loader, and would
// clear a dlerror() that the program had yet to read.
void load_live_formatters();

}  // namespace cudump

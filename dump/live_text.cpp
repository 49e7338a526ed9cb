#include "dump/live_text.h"

#include "dump/slow_path.h"

namespace cudump {

void LiveText::take_lines(CallAssembler& calls, std::string& lines) {
  for (const Call& call : calls.take().value_or(std::span<Call>())) format_.append(lines, call);
}

std::string LiveText::add(CallAssembler& calls, const Record& record) {
  std::string lines;
  if (calls.interrupts(record)) take_lines(calls, lines);
  calls.add(record);
  if (calls.complete()) take_lines(calls, lines);
  return lines;
}

void LiveText::flush(CallAssembler& calls) {
  std::string lines;
  take_lines(calls, lines);
  print_to_stderr(lines);
}

}  // namespace cudump

#include "dump/live/live_text.h"

#include "dump/attach/attach.h"
#include "dump/record/settings.h"
#include "dump/record/slow_path.h"
#include "formatters/user/user_formatters.h"

namespace cudump {
namespace {

// Used under the state lock. Never destroyed: calls come from destructors at exit.
constinit UserFormatters* user_formatters = nullptr;

}  // namespace

void load_live_formatters() {
  if (!settings().live || settings().formatters.empty()) return;
  auto loaded = UserFormatters::load(settings().formatters);
  with_lock([&] {
    if (loaded)
      user_formatters = loaded->release();
    else
      warn_when_recording("CUDUMP_FORMATTERS is ignored: " + loaded.error());
  });
}

void LiveText::take_lines(CallAssembler& calls, std::string& lines) {
  for (Call& call : calls.take().value_or(std::span<Call>())) {
    if (user_formatters) {
      user_formatters->apply(call);
      for (const std::string& problem : user_formatters->take_problems()) lines += fmt::format("cudump: {}\n", problem);
    }
    format_.append(lines, call);
    stacks_.append_text(lines, call, size_t{4} * call.depth);
  }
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

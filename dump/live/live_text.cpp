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

void LiveText::take_lines(LiveLane& lane, std::string& lines) {
  for_each_call(lane.cursor, lane.calls.take(), [&](Call& call) {
    if (user_formatters) {
      user_formatters->apply(call);
      for (const std::string& problem : user_formatters->take_problems()) lines += fmt::format("cudump: {}\n", problem);
    }
    format_.append(lines, call);
    stacks_.append_text(lines, call, size_t{4} * call.depth);
  });
}

std::string LiveText::add(LiveLane& lane, const Record& record) {
  std::string lines;
  lane.calls.add(record);
  if (lane.calls.whole_calls() != 0) take_lines(lane, lines);
  return lines;
}

void LiveText::flush(LiveLane& lane) {
  std::string lines;
  lane.calls.close_group();
  take_lines(lane, lines);
  print_to_stderr(lines);
}

}  // namespace cudump

#include "lines.h"

#include <sys/mman.h>
#include <unistd.h>

#include "formatters/call_formatter.h"
#include "formatters/render/call_json.h"
#include "formatters/render/call_text.h"
#include "trace/calls/block_builder.h"
#include "trace/calls/block_cursor.h"

namespace cudump::test {

Process& process() {
  static Process shared = [] {
    Process made;
    made.schema = std::make_shared<const Schema>(Schema::parse(built_in_schema_text()).value());
    return made;
  }();
  return shared;
}

Rendered render(Fn function, void* args, const std::function<bool()>& driver,
                const std::function<void(const Call&)>& inspect) {
  using Phase = ValueWriter::Phase;
  const CallFormatter& formatter = *call_formatters[static_cast<size_t>(function)];
  BlockBuilder calls;
  HeapRoom room;
  ValueWriter enter(room, Phase::before);
  const Postponed postponed = formatter.before(enter, args);
  calls.add({RecordKind::enter, 0, enter.written(), 0, static_cast<FunctionId>(function)});
  if (driver) {
    const bool succeeded = driver();
    ValueWriter leave(room, succeeded ? Phase::succeeded : Phase::failed);
    formatter.after(leave, args, postponed);
    calls.add({succeeded ? RecordKind::succeeded : RecordKind::failed, 0, leave.written()});
  }
  calls.close_group();
  BlockCursor cursor(process());
  cursor.start(calls.take());
  Call call;
  cursor.take_outline(call);
  if (!cursor.decode_values(call)) throw std::runtime_error("the call is malformed");
  if (inspect) inspect(call);
  Rendered rendered;
  append_call(rendered.text, call);
  JsonWriter json(rendered.json);
  write_arguments_json(json, call);
  return rendered;
}

char* unmapped_page() {
  static char* const page = [] {
    const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    auto* pages =
        static_cast<char*>(mmap(nullptr, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(pages + size, size, PROT_NONE);
    return pages + size;
  }();
  return page;
}

}  // namespace cudump::test

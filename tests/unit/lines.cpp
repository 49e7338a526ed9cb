#include "lines.h"

#include <sys/mman.h>
#include <unistd.h>

#include "formatters/call_formatter.h"
#include "formatters/render/call_json.h"
#include "formatters/render/call_text.h"
#include "trace/calls/call_assembler.h"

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
  CallAssembler calls(process());
  HeapRoom room;
  ValueWriter enter(room, Phase::before);
  enter.plain(uint8_t{0});
  enter.plain(function);
  formatter.before(enter, args);
  calls.add({RecordKind::enter, 0, enter.written()});
  if (driver) {
    const bool succeeded = driver();
    ValueWriter leave(room, succeeded ? Phase::succeeded : Phase::failed);
    leave.plain(uint8_t{0});
    formatter.after(leave, args);
    calls.add({succeeded ? RecordKind::succeeded : RecordKind::failed, 0, leave.written()});
  }
  const Call& call = calls.take().value().front();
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

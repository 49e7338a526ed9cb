#include "formatters/render/call_text.h"

#include "formatters/render/value_text.h"
#include "trace/folder.h"
#include "trace/text.h"

namespace cudump {

Result<Columns> Columns::parse(std::string_view list) {
  Columns columns;
  for (const std::string_view name : split(list, ',')) {
    if (name == "process")
      columns.process = true;
    else if (name == "thread")
      columns.thread = true;
    else if (name == "time")
      columns.time = true;
    else if (name == "rank")
      columns.rank = true;
    else if (name == "host")
      columns.host = true;
    else
      return fail("unknown column \"{}\": choose from process, thread, time, rank and host", printable(name));
  }
  return columns;
}

void Columns::distinguish(const std::vector<const Process*>& processes) {
  process |= processes.size() > 1;
  for (const Process* other : processes) {
    rank |= other->rank != processes[0]->rank;
    host |= other->host != processes[0]->host;
  }
}

void append_call(std::string& out, const Call& call, bool full) {
  const ValueText text(*call.process, full);
  (out += call.function->name) += '(';
  for (size_t index = 0, shown = 0; index < call.arguments.size(); ++index) {
    if (call.is_hidden(index)) continue;
    if (shown++ != 0) out += ", ";
    if (const std::string_view name = call.argument_name(index); !name.empty()) (out += name) += ": ";
    text.append(out, call.arguments[index]);
  }
  out += ") -> ";
  if (!call.finished())
    out += "UNFINISHED";
  else if (call.result.kind == Kind::null)
    out += "()";
  else
    text.append(out, call.result);
  for_each_entry(call.notes, [&](const Value& name, const Value& note) {
    text.append(out += " [", name);
    text.append(out += ": ", note);
    out += ']';
  });
}

void LineFormat::append(std::string& out, const Call& call) {
  if (call.thread != 0) threaded_.insert(call.process);
  std::string columns;
  if (columns_.rank && call.process->rank) columns += fmt::format(" rank {}", *call.process->rank);
  if (columns_.host) (columns += " host ") += file_label(call.process->host);
  if (columns_.process) columns += fmt::format(" pid {}", call.process->pid);
  if (columns_.thread || threaded_.contains(call.process)) columns += fmt::format(" tid {}", call.tid);
  if (columns_.time) {
    columns += fmt::format(" {:.6f}s", static_cast<double>(call.start_time() - call.process->start_time()) / 1e9);
    if (call.finished()) columns += fmt::format(" +{:.3f}us", static_cast<double>(call.duration()) / 1e3);
  }
  if (!columns.empty()) (out += '[').append(columns, 1) += "] ";
  out.append(size_t{4} * call.depth, ' ');
  append_call(out, call, full_);
  out += '\n';
}

}  // namespace cudump

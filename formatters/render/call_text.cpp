#include "formatters/render/call_text.h"

#include "base/text.h"
#include "formatters/render/value_text.h"
#include "trace/format/folder.h"

namespace cudump {

Result<Columns> Columns::parse(std::string_view list) {
  Columns columns;
  const std::map<std::string_view, bool*> named{{"process", &columns.process},
                                                {"thread", &columns.thread},
                                                {"time", &columns.time},
                                                {"rank", &columns.rank},
                                                {"host", &columns.host}};
  for (const std::string_view name : split(list, ',')) {
    if (!named.contains(name))
      return fail("unknown column \"{}\": choose from process, thread, time, rank and host", printable(name));
    *named.at(name) = true;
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
  out += call.function->name;
  out += '(';
  const size_t start = out.size();
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    if (call.is_hidden(index)) continue;
    if (out.size() != start) out += ", ";
    if (const std::string_view name = call.argument_name(index); !name.empty()) out.append(name).append(": ");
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
    out += fmt::format(" [{}: {}]", text(name), text(note));
  });
}

void LineFormat::append_start(std::string& out, const Call& call) {
  if (call.thread != 0) threaded_.insert(call.process);
  std::string columns;
  if (columns_.rank && call.process->rank) columns += fmt::format(" rank {}", *call.process->rank);
  if (columns_.host) columns += " host " + file_label(call.process->host);
  if (columns_.process) columns += fmt::format(" pid {}", call.process->pid);
  if (columns_.thread || threaded_.contains(call.process)) columns += fmt::format(" tid {}", call.tid);
  if (columns_.time) {
    columns += fmt::format(" {:.6f}s", static_cast<double>(call.start_time() - call.process->start_time()) / 1e9);
    if (call.finished()) columns += fmt::format(" +{:.3f}us", static_cast<double>(call.duration()) / 1e3);
  }
  if (!columns.empty()) out.append("[").append(columns, 1).append("] ");
  out.append(size_t{4} * call.depth, ' ');
}

void LineFormat::append(std::string& out, const Call& call) {
  append_start(out, call);
  append_call(out, call, full_);
  out += '\n';
}

}  // namespace cudump

#pragma once

#include <set>

#include "trace/calls/call.h"

namespace cudump {

struct Columns {
  bool process = false, thread = false, time = false, rank = false, host = false;

  // From a list such as "process,time".
  static Result<Columns> parse(std::string_view list);
  // Adds those that tell these processes apart.
  void distinguish(const std::vector<const Process*>& processes);
};

// name(argument: value, ...) -> RESULT, with no column, indent or newline.
void append_call(std::string& out, const Call& call, bool full = false);

// Whole lines, for live text and for `show`.
class LineFormat {
 public:
  explicit LineFormat(Columns columns, bool full = false) : columns_(columns), full_(full) {}

  void append(std::string& out, const Call& call);
  // Only the columns and the indent.
  void append_start(std::string& out, const Call& call);
  Columns& columns() { return columns_; }
  // Lines have other columns once this has grown.
  size_t threaded_processes() const { return threaded_.size(); }

 private:
  Columns columns_;
  bool full_;
  // A process gets the thread column from its second thread on, since live text cannot know of it sooner.
  std::set<const Process*> threaded_;
};

}  // namespace cudump

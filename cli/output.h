// What the commands that read a trace share: buffered output, and the trace's own notices.
#pragma once

#include <unistd.h>

#include <chrono>
#include <set>
#include <string>

#include "trace/read/run.h"

namespace cudump {

// Standard output, or a file, written in large pieces.
class Output {
 public:
  explicit Output(int descriptor = STDOUT_FILENO);

  std::string& text() { return text_; }
  // False once nothing more can be written, so that the caller stops.
  bool flush_if_full() { return text_.size() < (size_t{64} << 10) || flush(); }
  bool flush();
  // Sleeps. False as soon as the reader has closed the pipe.
  bool wait_while_open(std::chrono::milliseconds time);
  // Gives `status`, also when the reader has closed the pipe. Any other failure to write is an error.
  Result<int> finish(int status = 0);

 private:
  int descriptor_;
  bool is_on_screen_;
  std::string text_;
  int error_ = 0;
};

// Prints all of a command's output, and gives `status`.
Result<int> print_output(std::string text, int status = 0);

// A link, a pipe or a device is written through, never replaced.
Result<> write_page(const std::string& path, std::string_view page);

// Prints each of a trace's notices and gaps on stderr, once.
class NoticePrinter {
 public:
  explicit NoticePrinter(const Run& run) : run_(run) {}
  void print_new();

 private:
  const Run& run_;
  std::set<std::string> printed_;
};

}  // namespace cudump

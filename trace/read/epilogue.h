// Definitions that are added to a trace's processes from outside, in a file of their own.
#pragma once

#include <functional>

#include "trace/calls/process.h"
#include "trace/format/encoder.h"

namespace cudump {

class Epilogue {
 public:
  // For the process that has this folder. `write` adds the definition's keys and values.
  void define(const std::string& folder, std::string_view what, const std::function<void(Encoder&)>& write);
  // One that read() has given.
  void add(const Value& definition);
  bool empty() const { return definitions_.empty(); }
  // The content of its file.
  std::string bytes() const;

  static Result<> read(std::string_view bytes,
                       const std::function<void(std::string_view folder, const Value& definition)>& visit);

 private:
  std::string definitions_;
};

}  // namespace cudump

#pragma once

#include "trace/calls/call.h"

namespace cudump {

// A call that outlives its reader. Copies share its values.
struct KeptCall : Call {
  KeptCall() = default;
  explicit KeptCall(const Call& call) : Call(call) {
    std::vector<Value*> values{&result, &notes, &entry_tags, &exit_tags};
    for (Value& argument : arguments) values.push_back(&argument);
    const auto bytes = std::make_shared<std::string>();
    for (const Value* value : values) bytes->append(value->body);
    const char* copy = bytes->data();
    for (Value* value : values) {
      value->body = {copy, value->body.size()};
      copy += value->body.size();
    }
    bytes_ = bytes;
  }

 private:
  std::shared_ptr<const std::string> bytes_;
};

}  // namespace cudump

#pragma once

#include <map>

#include "analysis/calls/kept_call.h"
#include "trace/read/run.h"

namespace cudump {

// A run gives the calls inside a call straight after it, so that they read well. A model needs them where they
// happened: while one thread is inside cudaMalloc, another may free the address that it is about to get.
class TimeOrder final : public CallSource {
 public:
  explicit TimeOrder(std::unique_ptr<CallSource> grouped) : grouped_(std::move(grouped)) {}

  Call* next_outline() override;
  bool add_values(Call& call) override { return &call == &given_ || grouped_->add_values(call); }

  CallsAhead calls_ahead() override { return is_in_step_ && held_.empty() ? grouped_->calls_ahead() : CallsAhead{}; }
  void pass_ahead(size_t calls) override { grouped_->pass_ahead(calls); }

 private:
  void hold(Call& call);

  std::unique_ptr<CallSource> grouped_;
  Call* waiting_ = nullptr;  // outermost, and not given yet
  bool is_at_end_ = false;
  bool is_in_step_ = false;  // the last call given is the last that was read
  int64_t last_held_ = 0;    // of the group in hand
  std::multimap<int64_t, KeptCall> held_;
  KeptCall given_;
};

}  // namespace cudump

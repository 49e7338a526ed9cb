#pragma once

#include "analysis/recorded_run.h"
#include "formatters/user/user_formatters.h"
#include "trace/trace.h"

namespace cudump {

// A trace, with the user's formatters applied to its calls.
class TracedRun final : public RecordedRun {
 public:
  static Result<std::unique_ptr<TracedRun>> of(std::unique_ptr<Trace> trace,
                                               const std::vector<std::string>& formatter_files);

  std::unique_ptr<CallSource> read() override;
  std::vector<const Process*> processes() const override { return trace_->processes(); }
  std::vector<std::string> notices() const override { return trace_->notices(); }
  bool is_text() const override { return false; }
  const Trace& trace() const { return *trace_; }

 private:
  std::unique_ptr<Trace> trace_;
  std::unique_ptr<UserFormatters> formatters_;
};

}  // namespace cudump

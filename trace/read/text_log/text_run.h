#pragma once

#include "base/files.h"
#include "trace/read/run.h"
#include "trace/read/run_layouts.h"
#include "trace/read/text_log/call_parser.h"

namespace cudump::text_log {

// The calls in lines of text: those of a log, or those that a trace would be shown as.
class TextRun final : public Run {
 public:
  TextRun(std::string name, FileBytes log) : name_(std::move(name)), log_(std::move(log)) {}
  explicit TextRun(std::unique_ptr<Run> trace) : trace_(std::move(trace)) {}

  // Reads each once, and settles what all of them show. This comes before any other use.
  static Result<> find_common_ground(std::span<TextRun* const> runs);

  // The same for a log that is compared with nothing.
  Result<> stand_alone();
  static bool has_call(std::string_view text);
  // Those that a log shows only as bytes or in hex. It may be asked at any time.
  ParameterNames parameters_as_bytes() const;

  std::unique_ptr<CallSource> read_plain() override;
  const TraceFiles& files() const override;
  std::vector<std::string> notices() const override;
  bool is_text() const override { return true; }

 private:
  class Source;

  Result<Survey> survey();

  std::string name_;
  FileBytes log_;
  std::unique_ptr<Run> trace_;
  Definitions definitions_;
  CommonGround ground_;
  std::vector<std::string> notices_;
};

}  // namespace cudump::text_log

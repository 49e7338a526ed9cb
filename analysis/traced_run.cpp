#include "analysis/traced_run.h"

#include "trace/call_reader.h"

namespace cudump {
namespace {

class TraceSource final : public CallSource {
 public:
  TraceSource(Trace& trace, UserFormatters* formatters) : reader_(trace), formatters_(formatters) {}

  Call* next() override { return formatted(reader_.next()); }
  Call* skip_to(uint64_t seq) override { return formatted(reader_.skip_to(seq)); }

 private:
  Call* formatted(Call* call) {
    if (call && formatters_) formatters_->apply(*call);
    return call;
  }

  CallReader reader_;
  UserFormatters* formatters_;
};

}  // namespace

Result<std::unique_ptr<TracedRun>> TracedRun::of(std::unique_ptr<Trace> trace,
                                                 const std::vector<std::string>& formatter_files) {
  auto run = std::make_unique<TracedRun>();
  run->trace_ = std::move(trace);
  if (formatter_files.empty()) return run;
  auto formatters = UserFormatters::load(formatter_files, run->trace_->processes());
  if (!formatters) return tl::unexpected(formatters.error());
  run->formatters_ = std::move(*formatters);
  return run;
}

std::unique_ptr<CallSource> TracedRun::read() { return std::make_unique<TraceSource>(*trace_, formatters_.get()); }

}  // namespace cudump

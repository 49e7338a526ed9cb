#include "trace/read/run.h"

#include <algorithm>
#include <set>

#include "trace/read/trace.h"

namespace cudump {
namespace {

class FormattedSource final : public CallSource {
 public:
  FormattedSource(std::unique_ptr<CallSource> plain, UserFormatters& formatters)
      : plain_(std::move(plain)), formatters_(formatters) {}

  Call* next() override { return formatted(plain_->next()); }
  Call* skip_to(uint64_t seq) override { return formatted(plain_->skip_to(seq)); }

 private:
  Call* formatted(Call* call) {
    if (call) formatters_.apply(*call);
    return call;
  }

  std::unique_ptr<CallSource> plain_;
  UserFormatters& formatters_;
};

}  // namespace

Call* CallSource::skip_to(uint64_t seq) {
  Call* call = next();
  while (call && call->seq < seq) call = next();
  return call;
}

Result<std::unique_ptr<Run>> Run::open(const std::filesystem::path& path, const RunOptions& options) {
  Result<std::unique_ptr<Run>> run = Trace::open(path, options);
  if (!run || options.formatters.empty()) return run;
  auto formatters = UserFormatters::load(options.formatters, (*run)->processes());
  CUDUMP_TRY(formatters);
  (*run)->formatters_ = std::move(*formatters);
  (*run)->is_formatted_ = true;
  return run;
}

std::unique_ptr<CallSource> Run::read() {
  return is_formatted_ ? std::make_unique<FormattedSource>(read_plain(), *formatters_) : read_plain();
}

void Run::add_gaps(std::vector<Gap> gaps, const Process* process) {
  for (Gap& gap : gaps) {
    gap.process = process;
    if (std::ranges::count(gaps_, gap.message, &Gap::message) == 0) gaps_.push_back(std::move(gap));
  }
}

std::vector<std::string> Run::notices() const {
  std::vector<std::string> notices;
  std::set<std::string_view> seen;
  const auto add = [&](const std::string& text) {
    if (seen.insert(text).second) notices.push_back(text);
  };
  for (const Process* process : processes_) std::ranges::for_each(process->notices, add);
  for (const Gap& gap : gaps_) add(gap.message);
  return notices;
}

}  // namespace cudump

#include "trace/read/run.h"

#include <algorithm>
#include <set>

namespace cudump {
namespace {

class FormattedSource final : public CallSource {
 public:
  FormattedSource(std::unique_ptr<CallSource> plain, UserFormatters& formatters)
      : plain_(std::move(plain)), formatters_(formatters) {}

  Call* next_outline() override {
    Call* call = plain_->next();
    if (call) formatters_.apply(*call);
    return call;
  }
  void seek(uint64_t seq) override { plain_->seek(seq); }

 private:
  std::unique_ptr<CallSource> plain_;
  UserFormatters& formatters_;
};

}  // namespace

Call* CallSource::skip_to(uint64_t seq) {
  seek(seq);
  while (Call* call = next_outline()) {
    if (call->seq >= seq && add_values(*call)) return call;
    const size_t unwanted = std::min<size_t>(rest_of_row().calls.size(), seq - std::min(seq, call->seq + 1));
    if (unwanted != 0) pass_in_row(unwanted);
  }
  return nullptr;
}

Result<> Run::load_formatters(const std::vector<std::string>& files) {
  if (files.empty()) return {};
  auto formatters = UserFormatters::load(files, processes());
  CUDUMP_TRY(formatters);
  formatters_ = std::move(*formatters);
  is_formatted_ = true;
  return {};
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

#include "trace/read/run.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "trace/calls/aftermath.h"
#include "trace/read/blob_reader.h"
#include "trace/read/run_layouts.h"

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

// Equal calls have equal members, so layouts alone leave a reader all its short cuts.
class LaidOutSource final : public CallSource {
 public:
  LaidOutSource(std::unique_ptr<CallSource> plain, UserFormatters& formatters)
      : plain_(std::move(plain)), formatters_(formatters) {}

  Call* next_outline() override { return plain_->next_outline(); }
  bool add_values(Call& call) override {
    if (!plain_->add_values(call)) return false;
    formatters_.apply(call);
    return true;
  }
  void leave_large_bodies_unnumbered() override { plain_->leave_large_bodies_unnumbered(); }
  RepeatRow rest_of_row() override { return plain_->rest_of_row(); }
  void pass_in_row(size_t calls) override { plain_->pass_in_row(calls); }
  CallsAhead calls_ahead() override { return plain_->calls_ahead(); }
  void pass_ahead(size_t calls) override { plain_->pass_ahead(calls); }
  std::optional<uint64_t> count() override { return plain_->count(); }
  void seek(uint64_t seq) override { plain_->seek(seq); }
  void seek_time(int64_t time) override { plain_->seek_time(time); }
  void seek_thread(std::span<const uint64_t> tids) override { plain_->seek_thread(tids); }

 private:
  std::unique_ptr<CallSource> plain_;
  UserFormatters& formatters_;
};

std::string pause_text(const Process& process, const Pause& pause) {
  const auto length = [](int64_t from, int64_t to) { return time_text(std::max<int64_t>(to - from, 0)); };
  const std::string state = pause.to != 0          ? "was held for " + length(pause.from, pause.to)
                            : process.is_running() ? "is held until cudump resume"
                                                   : "was held and not resumed";
  return fmt::format("process {} {}, from {} after its start", process.label(), state,
                     length(process.start_time(), pause.from));
}

}  // namespace

Call* CallSource::skip_to(uint64_t seq) {
  seek(seq);
  while (Call* call = next_outline()) {
    if (call->seq >= seq && add_values(*call)) return call;
    const size_t unwanted = std::min<size_t>(calls_ahead().calls.size(), seq - std::min(seq, call->seq + 1));
    if (unwanted != 0) pass_ahead(unwanted);
  }
  return nullptr;
}

Run::Run()
    : layouts_(std::make_unique<RunLayouts>([this](const std::string& hash) { return load_blob(files(), hash); })) {}

Run::~Run() = default;

bool Run::has_layouts() {
  return std::ranges::any_of(processes_, [&](const Process* process) { return layouts_->has_any(*process); });
}

UserFormatters& Run::formatters() {
  // Not as the run is opened, since some commands read no parameters.
  if (!has_sought_layouts_ && (is_followed_ || has_layouts()))
    formatters_->fall_back_on(
        [this](const Process& process, uint64_t kernel) { return layouts_->of(process, kernel); });
  has_sought_layouts_ = true;
  return *formatters_;
}

Result<> Run::load_formatters(const std::vector<std::string>& files) {
  if (files.empty()) return {};
  auto formatters = UserFormatters::load(files, processes());
  CUDUMP_TRY(formatters);
  formatters_ = std::move(*formatters);
  return {};
}

std::unique_ptr<CallSource> Run::read() {
  UserFormatters& all = formatters();
  if (all.changes_arguments()) return std::make_unique<FormattedSource>(read_plain(), all);
  return all.changes_parameters() ? std::make_unique<LaidOutSource>(read_plain(), all) : read_plain();
}

void Run::add_gaps(std::vector<Gap> gaps, const Process* process) {
  for (Gap& gap : gaps) {
    gap.process = process;
    if (std::ranges::count(gaps_, gap.message, &Gap::message) == 0) gaps_.push_back(std::move(gap));
  }
}

std::vector<std::string> Run::notices() const {
  std::vector<std::string> notices;
  std::set<std::string> seen;
  const auto add = [&](const std::string& text) {
    if (seen.insert(text).second) notices.push_back(text);
  };
  for (const Process* process : processes_) std::ranges::for_each(process->notices, add);
  for (const Process* process : processes_)
    for (const Pause& pause : Pause::all_of(*process)) add(pause_text(*process, pause));
  for (const Gap& gap : gaps_) add(gap.message);
  std::ranges::for_each(layouts_->problems(), add);
  std::ranges::for_each(formatters_->problems(), add);
  return notices;
}

}  // namespace cudump

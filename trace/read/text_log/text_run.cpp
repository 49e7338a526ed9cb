#include "trace/read/text_log/text_run.h"

#include "base/progress.h"
#include "base/text.h"
#include "base/text_file.h"
#include "formatters/render/call_text.h"
#include "trace/read/files/trace_files.h"

namespace cudump::text_log {
namespace {

using Line = CallParser::Line;

constexpr uint64_t lines_between_progress = 1 << 14;

struct Tally {
  uint64_t count = 0, first = 0;
};

struct ParameterForms {
  ParameterNames seen, explained;

  void add(const Process& process, const Value& value) {
    const Kernel* kernel = value.kind == Kind::parameters ? process.kernel_of(value) : nullptr;
    for_each_field(value, [&](uint8_t /*index*/, const Value& field) { add(process, field); });
    if (!kernel) return for_each_child(value, [&](const Value& child) { add(process, child); });
    size_t index = 0;
    for_each_child(value.items(), [&](const Value& parameter) {
      const bool is_shortened = parameter.find("start").kind == Kind::opaque;
      const bool is_bytes = parameter.kind == Kind::opaque || parameter.kind == Kind::word || is_shortened;
      (is_bytes ? seen : explained).emplace(kernel->signature, index);
      ++index;
    });
  }
};

}  // namespace

class TextRun::Source final : public CallSource {
 public:
  Source(TextRun& run, Survey* survey)
      : parser_(run.definitions_, run.ground_, survey),
        rest_(run.log_.bytes),
        trace_(run.trace_ ? run.trace_->read() : nullptr) {}

  Call* next_outline() override {
    while (const auto line = trace_ ? next_of_trace() : next_of_log()) {
      Tally& tally = tallies_[*line];
      ++line_number_;
      if (tally.count == 0) tally.first = line_number_;
      ++tally.count;
      if (line == Line::call && tally.count % lines_between_progress == 0) Progress::tell("reading", tally.count);
      if (line == Line::call) return &parser_.call();
    }
    return nullptr;
  }

  // Of the lines read so far.
  std::vector<std::string> skipped() {
    std::vector<std::string> notices;
    const auto add = [&](Line line, std::string_view why) {
      if (const Tally& tally = tallies_[line]; tally.count != 0)
        notices.push_back(
            fmt::format("skipped {} {}, first at line {}", counted(tally.count, "line"), why, tally.first));
    };
    add(Line::other, "with no call");
    add(Line::damaged, fmt::format("with a call that is cut, damaged, nested more than {} deep or has more than {} "
                                   "arguments",
                                   max_value_nesting, most_arguments));
    add(Line::too_long, fmt::format("of more than {} MiB", longest_line >> 20));
    return notices;
  }

 private:
  std::optional<Line> next_of_log() {
    if (rest_.empty()) return std::nullopt;
    const size_t left = rest_.size();
    const std::string_view line = take_line(rest_);
    return parser_.parse(line, line.size() != left);
  }

  std::optional<Line> next_of_trace() {
    const Call* call = trace_->next();
    if (!call) return std::nullopt;
    text_.clear();
    format_.append(text_, *call);
    text_.pop_back();
    const Line line = parser_.parse(text_, true);
    parser_.call().seq = call->seq;
    return line;
  }

  CallParser parser_;
  std::string_view rest_;
  std::unique_ptr<CallSource> trace_;
  LineFormat format_{{.process = true, .thread = true, .rank = true}, true};
  std::string text_;
  std::map<Line, Tally> tallies_;
  uint64_t line_number_ = 0;
};

Result<Survey> TextRun::survey() {
  Survey survey;
  Source source(*this, &survey);
  bool has_calls = false;
  while (source.next()) has_calls = true;
  notices_ = source.skipped();
  if (trace_) survey.has_pids = survey.has_tids = true;
  if (has_calls || trace_) return survey;
  std::string message = fmt::format(
      "{} has no calls: a text log has lines like \"cuInit(Flags: 0) -> CUDA_SUCCESS\". "
      "It is not a trace either, which is a folder or an archive of one",
      printable(name_));
  for (const std::string& notice : notices_) message += "; " + notice;
  return tl::unexpected(message);
}

Result<> TextRun::find_common_ground(std::span<TextRun* const> runs) {
  std::vector<Survey> surveys;
  for (TextRun* run : runs) {
    auto survey = run->survey();
    if (!survey) return tl::unexpected(survey.error());
    surveys.push_back(std::move(*survey));
  }
  const CommonGround ground = CommonGround::of(surveys);
  for (size_t index = 0; index < runs.size(); ++index) {
    TextRun& run = *runs[index];
    run.ground_ = ground;
    for (std::string& loss : ground.losses_of(surveys[index])) run.notices_.push_back(std::move(loss));
    if (!ground.processes) {
      if (run.definitions_.processes.size() > 1)
        run.notices_.emplace_back("its processes are read as one: a log has no process column");
      run.definitions_.processes.clear();
      run.definitions_.process({});
    }
    for (const auto& [key, process] : run.definitions_.processes) run.processes_.push_back(&process);
  }
  return {};
}

Result<> TextRun::stand_alone() {
  CUDUMP_TRY(find_common_ground(std::array{this}));
  notices_.insert(notices_.begin(), "this is a text log, so it has no times, no GPU code and no set-up");
  return {};
}

bool TextRun::has_call(std::string_view text) {
  if (text.find(") -> ") == std::string_view::npos) return false;
  Definitions definitions;
  const CommonGround ground;
  CallParser parser(definitions, ground, nullptr);
  while (!text.empty())
    if (parser.parse(take_line(text), true) == Line::call && !parser.call().function->api.empty()) return true;
  return false;
}

ParameterNames TextRun::parameters_as_bytes() const {
  Definitions definitions;
  const CommonGround ground;
  CallParser parser(definitions, ground, nullptr);
  ParameterForms forms;
  for (std::string_view rest = log_.bytes; !rest.empty();) {
    if (parser.parse(take_line(rest), true) != Line::call) continue;
    for (const Value& argument : parser.call().arguments) forms.add(*parser.call().process, argument);
  }
  std::erase_if(forms.seen, [&](const ParameterName& name) { return forms.explained.contains(name); });
  return forms.seen;
}

std::unique_ptr<CallSource> TextRun::read_plain() { return std::make_unique<Source>(*this, nullptr); }

const TraceFiles& TextRun::files() const { return TraceFiles::none(); }

std::vector<std::string> TextRun::notices() const {
  std::vector<std::string> notices = trace_ ? trace_->notices() : Run::notices();
  notices.insert(notices.end(), notices_.begin(), notices_.end());
  return notices;
}

}  // namespace cudump::text_log

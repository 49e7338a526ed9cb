#include "analysis/memory/growth.h"

#include <algorithm>

#include "analysis/memory/loop_line.h"
#include "analysis/memory/loops.h"
#include "analysis/memory/tally.h"
#include "analysis/tensors/tensors.h"
#include "base/sorting.h"

namespace cudump::memory {
namespace {

// What a line holds as a round begins.
struct Reading : Amount {
  uint64_t round = 0, birth = 0;
};

// A line's readings since it last gave back half of what it had gained.
class Climb {
 public:
  void add(const Reading& reading) {
    const bool has_fallen = reading.bytes < start_.bytes + (top_.bytes - start_.bytes) / 2;
    const bool has_risen = reading.bytes > top_.bytes;
    // The first rise may be what a first step sets up, so the climb starts behind it.
    if (has_fallen || (has_risen && rises_ == 0)) start_ = top_ = reading;
    if (has_fallen) rises_ = 0;
    if (!has_risen) return;
    top_ = reading;
    ++rises_;
  }

  bool is_growth(const Loop& loop) const {
    constexpr int64_t fewest_rises = fewest_rounds - 1;
    if (rises_ < fewest_rises || top_.birth - start_.birth <= loop.shortest_growth) return false;
    // A buffer that is replaced whenever a longer input comes rises too, but seldom.
    const bool piles_up = tensors() >= fewest_rises - 1;
    return piles_up || 2 * rises_ > static_cast<int64_t>(rounds());
  }
  Growth::OfLine gain(LineId line) const { return {line, rounds(), top_.bytes - start_.bytes, tensors()}; }

 private:
  uint64_t rounds() const { return top_.round - start_.round; }
  int64_t tensors() const { return static_cast<int64_t>(top_.count - start_.count); }

  Reading start_, top_;
  int64_t rises_ = 0;
};

// Reads each line at the same point of every round, so that what a round makes and frees cancels out.
class GrowthWatch final : public model::TensorObserver {
 public:
  GrowthWatch(Lines& lines, int device, const Loop& loop) : lines_(lines), device_(device), loop_(loop) {}

  void born(const model::Tensor& tensor, uint64_t /*ticks*/) override {
    if (tensor.device != device_) return;
    ++births_;
    if (tensor.born_stack == loop_.marker && births_ >= loop_.first_birth) begin_round();
    OfStack& stack = of_stack(tensor.born_stack);
    stack.live += tensor.size;
    stack.most_live = std::max(stack.most_live, stack.live);
    if (rounds_ != 0 && stack.last_round != rounds_) ++stack.rounds;
    stack.last_round = rounds_;
    Amount& amount = to_change(stack.line);
    amount.bytes += tensor.size;
    ++amount.count;
  }

  void freed(const model::Tensor& tensor, uint64_t /*ticks*/) override {
    if (tensor.device != device_) return;
    OfStack& stack = of_stack(tensor.born_stack);
    stack.live -= tensor.size;
    Amount& amount = to_change(stack.line);
    amount.bytes -= tensor.size;
    --amount.count;
  }

  std::optional<Growth> growth(const Process& process) {
    Growth growth{.rounds = rounds_, .marker = lines_.of_tensor(loop_.marker)};
    for (const OfLine& line : by_line_)
      if (line.gain) growth.lines.push_back(*line.gain);
    if (growth.lines.empty()) return std::nullopt;
    sort_stably(growth.lines, std::greater(), &Growth::OfLine::bytes_per_round);
    std::map<uint32_t, uint64_t> weights;
    for (const auto& [id, stack] : by_stack_) {
      const bool is_in_loop = stack.rounds >= fewest_rounds - 1;
      if (is_in_loop) weights[id] = by_line_[stack.line].gain ? stack.most_live : 0;
    }
    growth.loop_line = heaviest_loop_line(process, weights);
    return growth;
  }

 private:
  struct OfStack {
    LineId line = 0;
    uint64_t live = 0, most_live = 0;
    uint64_t rounds = 0, last_round = 0;  // in which it has made tensors
  };
  struct OfLine {
    Amount live;
    bool has_changed = false;
    Climb climb;
    std::optional<Growth::OfLine> gain;  // It stays when the line is emptied, as all are at exit.
  };

  OfStack& of_stack(uint32_t id) {
    const auto [known, is_new] = by_stack_.try_emplace(id);
    if (is_new) known->second.line = lines_.of_tensor(id);
    return known->second;
  }

  Amount& to_change(LineId id) {
    if (id >= by_line_.size()) by_line_.resize(id + 1);
    OfLine& line = by_line_[id];
    if (!line.has_changed) changed_.push_back(id);
    line.has_changed = true;
    return line.live;
  }

  void begin_round() {
    ++rounds_;
    for (const LineId id : changed_) {
      OfLine& line = by_line_[id];
      line.has_changed = false;
      line.climb.add({line.live, rounds_, births_});
      if (line.climb.is_growth(loop_)) line.gain = line.climb.gain(id);
    }
    changed_.clear();
  }

  Lines& lines_;
  int device_;
  Loop loop_;
  uint64_t births_ = 0, rounds_ = 0;
  std::unordered_map<uint32_t, OfStack> by_stack_;
  std::vector<OfLine> by_line_;
  std::vector<LineId> changed_;  // in this round
};

LoopFinder read_rhythms(Run& run, const Process& process, Lines& lines, const GrowthQuery& query) {
  LoopFinder finder;
  for (TensorReader reader(run, process); reader.has_event_until(query.until_ticks);) {
    const TimedTensorEvent event = reader.take();
    const bool is_birth = event.kind == TensorEvent::Kind::born && event.size != 0;
    if (!is_birth || event.device != query.device) continue;
    // A whole backward pass has one stack, and would look like a loop that piles up gradients.
    if (lines[lines.of_tensor(event.python_stack)].origin.is_of_autograd)
      finder.pass_birth();
    else
      finder.note_birth(event.python_stack);
  }
  return finder;
}

}  // namespace

const Growth::OfLine* Growth::of_line(LineId line) const {
  const auto found = std::ranges::find(lines, line, &OfLine::line);
  return found == lines.end() ? nullptr : &*found;
}

uint64_t Growth::bytes() const {
  uint64_t sum = 0;
  for (const OfLine& line : lines) sum += line.bytes;
  return sum;
}

uint64_t Growth::bytes_per_round() const {
  uint64_t sum = 0;
  for (const OfLine& line : lines) sum += line.bytes_per_round();
  return sum;
}

double Growth::tensors_per_round() const {
  double sum = 0;
  for (const OfLine& line : lines) sum += line.tensors_per_round();
  return sum;
}

std::optional<Growth> find_growth(Run& run, const Process& process, Lines& lines, const GrowthQuery& query) {
  const LoopFinder finder = read_rhythms(run, process, lines, query);
  const auto growth_in = [&](const std::optional<Loop>& loop) -> std::optional<Growth> {
    if (!loop) return std::nullopt;
    GrowthWatch watch(lines, query.device, *loop);
    model::Tensors tensors;
    tensors.follow(run, process);
    tensors.advance(query.until_ticks, watch);
    return watch.growth(process);
  };
  std::optional<Growth> in_main = growth_in(finder.main_loop());
  if (!query.ends_in_refusal) return in_main;
  std::optional<Growth> in_last = growth_in(finder.loop_in_progress());
  // The two are often one loop.
  const bool is_last_greater = in_last && (!in_main || in_last->bytes() / 2 > in_main->bytes());
  return is_last_greater ? in_last : in_main;
}

}  // namespace cudump::memory

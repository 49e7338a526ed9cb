#include "analysis/calls/time_order.h"

namespace cudump {

void TimeOrder::hold(Call& call) {
  if (!grouped_->add_values(call)) return;
  const bool counts_from_end = call.function->hands_out && call.finished();
  last_held_ = std::max(
      {last_held_, call.order_time, call.process->time_of(counts_from_end ? call.end_ticks : call.start_ticks)});
  held_.emplace(last_held_, KeptCall(call));
}

Call* TimeOrder::next_outline() {
  while (!waiting_ && !is_at_end_) {
    Call* const call = grouped_->next_outline();
    is_at_end_ = call == nullptr;
    if (call && call->is_inside_call) {
      hold(*call);
    } else {
      waiting_ = call;
      last_held_ = 0;
    }
  }
  is_in_step_ = held_.empty() || (waiting_ && held_.begin()->first > waiting_->order_time);
  if (is_in_step_) return std::exchange(waiting_, nullptr);
  given_ = std::move(held_.extract(held_.begin()).mapped());
  return &given_;
}

}  // namespace cudump

#include "analysis/memory/tensor_log.h"

#include "base/text.h"

namespace cudump::memory {

TensorLog::TensorLog(Run& run, const CallFilter& filter, Form form, Columns columns,
                     std::function<void(std::string_view)> take_line)
    : run_(run), form_(form), format_(columns), take_line_(std::move(take_line)), first_seq_(filter.first_seq()) {
  format_.columns().thread = false;  // Events do not say their thread.
  if (first_seq_ <= 1) start_time_ = INT64_MIN;
  for (const Process* process : run.processes())
    if (filter.allows_process(*process)) tensors_[process].follow(run, *process);
}

void TensorLog::add_before(const Call& call) {
  if (!start_time_ && call.seq >= first_seq_) start_time_ = call.start_time();
  if (!call.is_time_estimated) advance(*call.process, call.start_ticks);
}

void TensorLog::add_rest() {
  for (const Process* process : run_.processes()) advance(*process, UINT64_MAX);
}

void TensorLog::advance(const Process& process, uint64_t ticks) {
  process_in_hand_ = &process;
  if (const auto found = tensors_.find(&process); found != tensors_.end()) found->second.advance(ticks, *this);
}

void TensorLog::born(const model::Tensor& tensor, uint64_t ticks) {
  add({"born", tensor.number, tensor.address, tensor.size, tensor.device, tensor.born_stack, ticks});
}

void TensorLog::freed(const model::Tensor& tensor, uint64_t ticks) {
  add({"freed", tensor.number, tensor.address, tensor.size, tensor.device, tensor.freed_stack, ticks});
}

void TensorLog::refused(const TimedTensorEvent& request) {
  add({"refused", {}, {}, request.size, request.device, request.python_stack, request.ticks});
}

void TensorLog::add(const Event& event) {
  if (!start_time_ || process_in_hand_->time_of(event.ticks) < *start_time_) return;
  const Origin origin = stacks_.origin_of(*process_in_hand_, event.python_stack);
  take_line_(form_ == Form::json ? json_of(event, origin) : text_of(event, origin));
}

std::string TensorLog::text_of(const Event& event, const Origin& origin) {
  constexpr size_t width_of_seq = 8;
  std::string line(form_ == Form::brief ? width_of_seq : 0, ' ');
  format_.append_start(line, {.process = process_in_hand_, .start_ticks = event.ticks});
  line += event.number ? fmt::format("tensor#{} {}: ", *event.number, event.what) : "tensor refused: ";
  if (form_ == Form::brief) return line + size_text(event.size) + (origin ? "  " + origin.brief() : "") + '\n';
  line += counted(event.size, "byte");
  if (event.address && form_ == Form::full) line += fmt::format(" at {:#x}", *event.address);
  line += fmt::format(" on device {}", event.device);
  return line + (origin ? ", " + origin.text() : "") + '\n';
}

std::string TensorLog::json_of(const Event& event, const Origin& origin) const {
  std::string line;
  JsonWriter json(line);
  json.open('{');
  json.fields("event", event.what, "tensor", event.number);
  process_in_hand_->write_fields(json);
  const std::string address = event.address ? fmt::format("{:#x}", *event.address) : "";
  json.fields("time_ns", process_in_hand_->time_of(event.ticks), "device", event.device, "address",
              unless_empty(address), "size", event.size, "line", origin);
  json.close('}');
  return line + '\n';
}

}  // namespace cudump::memory

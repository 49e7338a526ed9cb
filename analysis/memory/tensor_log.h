// The births and deaths of tensors as lines between the calls, for `show --tensors`.
#pragma once

#include "analysis/calls/call_filter.h"
#include "analysis/tensors/tensors.h"
#include "formatters/render/call_text.h"
#include "formatters/render/stack_text.h"

namespace cudump::memory {

class TensorLog final : model::TensorObserver {
 public:
  enum class Form : uint8_t { full, symbolic, brief, json };

  // It keeps to the filter's processes and range. `take_line` is given each whole line.
  TensorLog(Run& run, const CallFilter& filter, Form form, Columns columns,
            std::function<void(std::string_view)> take_line);

  // For each call in order, whether or not it is shown. An outline is enough.
  void add_before(const Call& call);
  // After the last call of the run.
  void add_rest();

 private:
  struct Event {
    std::string_view what;
    std::optional<uint64_t> number, address;  // A request that is refused has neither.
    uint64_t size;
    int device;
    uint32_t python_stack;
    uint64_t ticks;
  };

  void born(const model::Tensor& tensor, uint64_t ticks) override;
  void freed(const model::Tensor& tensor, uint64_t ticks) override;
  void refused(const TimedTensorEvent& request) override;

  void advance(const Process& process, uint64_t ticks);
  void add(const Event& event);
  std::string text_of(const Event& event, const Origin& origin);
  std::string json_of(const Event& event, const Origin& origin) const;

  Run& run_;
  Form form_;
  LineFormat format_;
  std::function<void(std::string_view)> take_line_;
  StackFormat stacks_;
  std::map<const Process*, model::Tensors> tensors_;
  const Process* process_in_hand_ = nullptr;
  uint64_t first_seq_;
  std::optional<int64_t> start_time_;  // of the range, once it is reached
};

}  // namespace cudump::memory

#pragma once
#include "trace/format/tensor_event.h"
namespace cudump::data {
struct LiveTensors {
  static LiveTensors& get() {
    static LiveTensors x;
    return x;
  }
  void apply(const TensorEvent&) {}
};
}  // namespace cudump::data

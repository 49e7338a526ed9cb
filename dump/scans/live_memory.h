// What can be scanned: each live tensor, and each allocation that holds none.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "dump/data/request.h"
#include "trace/format/scan.h"
#include "trace/format/tensor_event.h"

namespace cudump::scans {

// Where a call's work runs.
struct Queue {
  CUstream stream;
  uint64_t context;  // its id
  int device;
};

// For any thread.
class LiveMemory {
 public:
  static LiveMemory& get();

  void apply(const TensorEvent& event);
  bool has_had_tensors() const { return has_had_tensors_; }
  // An allocation has been reached that is larger than --capture-limit.
  bool has_left_out() const { return has_left_out_; }
  void add_allocation(uint64_t address, uint64_t size, uint64_t context);
  // With all the tensors in it. Gives its size, which for an allocation the call does not tell.
  uint64_t remove(uint64_t address, uint64_t size);

  // What a call reaches, each once and with no sums yet.
  std::vector<Scan> reached_by(const data::Request& request, const Queue& queue);
  // For a call that goes into a graph. Each launch of any graph then reaches what it does.
  void note_node(const data::Request& request);

 private:
  struct Piece {
    uint64_t size;
    uint64_t context;  // of an allocation; a tensor has a device
    int device;
    bool is_new = true, is_in_graph = false;
    CUstream last_stream = nullptr;
  };
  using Pieces = std::map<uint64_t, Piece>;
  struct Reach {
    Pieces::iterator piece;
    uint16_t parameter = 0, offset = 0;
    bool is_typed = true;
    uint8_t flags = 0;
  };

  Pieces::iterator find(uint64_t address);
  void erase(uint64_t address, uint64_t size);
  std::vector<Reach> reaches_of(const data::Request& request);
  void add_reaches(const data::Launch& launch, std::vector<Reach>& reaches);

  std::mutex lock_;
  Pieces pieces_;
  std::map<uint64_t, uint64_t> allocation_sizes_;
  std::atomic<bool> has_had_tensors_ = false, has_left_out_ = false;
};

}  // namespace cudump::scans
